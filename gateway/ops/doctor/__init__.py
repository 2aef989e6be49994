"""Tries everything that a project depends on, and says how to fix what fails."""
