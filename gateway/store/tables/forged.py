"""Forged."""
