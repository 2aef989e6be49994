"""What surrounds one turn, whichever road it takes: hooks, limits, metering, tracing and voice."""
