"""Backups: one file that holds a consistent copy of the data, taken beside a running gateway."""
