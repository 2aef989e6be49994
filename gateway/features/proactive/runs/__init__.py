"""Runs: turns that no message began, and that end in a post, perhaps by way of a draft."""
