"""Choosing the majority's training rows: the EGFNM paper's filters, clusters and draws."""
