"""Evaluated rows, what they add up to, and the result that a run returns."""
