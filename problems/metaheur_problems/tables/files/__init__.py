"""From a file of any format to named columns of text, a block of rows at a time."""
