"""The tools of MCP servers. Only `session`, `transports` and `results` import the SDK, and are loaded when needed."""
