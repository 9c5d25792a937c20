"""What optimizers and problems must offer, and how each is called."""
