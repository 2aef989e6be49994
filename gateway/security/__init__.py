"""The guard, guardrails, and the limits on network, files and code."""
