"""The tools of MCP servers, and OAuth for them. The modules that import the SDK are loaded only when needed."""

from gateway.core.notices import NOTICES
from gateway.features import ChatCommand, Delete, Feature, Middleware, Table

FEATURE = Feature(
    __name__,
    # A backup's tokens may have been replaced or revoked since, so after a restore everyone signs in again.
    tables=[Table("OAuthRecord", erase=Delete("person"), expire=Delete("expires_at"), restore=Delete())],
    middleware=[Middleware(10, "MCP servers", "servers:apply")],
    commands={"connections": ChatCommand(NOTICES["help_connections"], "accounts:are_offered", "accounts:command")},
    toolset="servers:with_sign_ins",
    on_start="servers:start",
)
