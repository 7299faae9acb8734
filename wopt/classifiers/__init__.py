"""Classifiers: from a table of features to classes or grey values."""
