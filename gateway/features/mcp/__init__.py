"""The tools of MCP servers. Only `session`, `transports` and `results` import the SDK, and are loaded when needed."""

from gateway.features import Feature, Middleware

FEATURE = Feature(__name__, middleware=[Middleware(10, "MCP servers", "servers:apply")], on_start="servers:start")
