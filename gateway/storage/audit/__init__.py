"""The signed chain of everything that happened."""
