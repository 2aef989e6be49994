"""The built-in tools that a seed lists. Every command loads them, so each imports what is heavy only when it runs."""
