"""Checks on what goes into a model and what comes out, and the signature on each answer."""
