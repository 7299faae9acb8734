"""Scoring an operator, or a folder of results, against a set's ideals."""
