"""Classic descriptors of a window: texture codes, edges, moments and frequencies."""
