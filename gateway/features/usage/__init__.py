"""Which model answers, and what it costs."""
