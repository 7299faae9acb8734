"""Experiments described in YAML."""
