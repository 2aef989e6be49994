"""Humans in the loop: what waits for a person, and alerts."""
