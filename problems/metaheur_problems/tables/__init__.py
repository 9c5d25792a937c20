"""From a user's table to numbers: reading it, splitting its rows, and encoding its columns."""
