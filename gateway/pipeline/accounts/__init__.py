"""Keeps each account connected, in one process at a time."""
