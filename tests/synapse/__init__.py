"""A real Matrix homeserver, and people who use it. `python -m tests.synapse` installs the server."""
