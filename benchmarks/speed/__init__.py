"""Every feature, through every interface, at several sizes, beside the quickest peer."""
