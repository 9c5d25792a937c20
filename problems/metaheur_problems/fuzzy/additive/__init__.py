"""Additive rules: weighted votes, grown greedily and then refined on the engine."""
