"""What surrounds one turn, whichever backend it takes: hooks, limits, metering, tracing and voice."""
