"""The operator interface, and what is written once against it."""
