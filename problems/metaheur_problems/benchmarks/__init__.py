"""Classic test problems. Each `instance` is a different, repeatable random draw."""
