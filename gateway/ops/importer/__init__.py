"""Turns a Wunderland agent.config.json into a seed, and says what stays behind."""
