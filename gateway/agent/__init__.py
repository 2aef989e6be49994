"""The agent loop, skills and personality. None of them knows a database or a channel."""
