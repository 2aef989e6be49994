"""The chat in a browser: its routes, the list of conversations, and attached files."""
