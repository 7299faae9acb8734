"""Applying a model to files: finding the inputs, naming and writing the results, listing failures."""
