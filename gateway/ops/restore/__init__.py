"""Puts a backup in place of the data, and cancels the work that was open in it."""
