"""The BGFS paper: Mamdani rules, searched for inside a search for their sets."""
