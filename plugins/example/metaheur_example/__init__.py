"""An optimizer and a problem for metaheur. Copy this package to begin your own."""
