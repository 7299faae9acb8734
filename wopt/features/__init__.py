"""Feature extractors: what a classifier sees of a pixel's surroundings."""
