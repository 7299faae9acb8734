"""Choosing among settings: parameter grids, scored by cross-validation on the training images."""
