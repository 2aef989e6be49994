"""The ways in: the running service, the web console and the Python library."""
