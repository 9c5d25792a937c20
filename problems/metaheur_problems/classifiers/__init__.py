"""What the rule and ensemble classifiers share: coded rows, splits, curves and saved files."""
