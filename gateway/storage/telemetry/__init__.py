"""Logs, metrics and traces. None of them holds what people or models wrote."""
