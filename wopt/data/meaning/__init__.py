"""What the pixels of a set mean: the kind of input, ink, classes and masks."""
