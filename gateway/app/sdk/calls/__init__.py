"""What a program adds around one turn: hooks, limits, tracing and voice."""
