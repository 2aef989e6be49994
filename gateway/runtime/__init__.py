"""The services that a running gateway shares, and the context that a turn sees."""
