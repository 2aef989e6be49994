"""What happens to an event before any model sees it: routing, admission, commands, and storing it once."""
