"""Handing a conversation over to people. The hand-off is a request, and each relayed message a turn."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Middleware

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn("hand_off", __name__, lambda seed: seed.handoff is not None)],
    middleware=[Middleware(107, "hand-off", "tools:fall_silent")],
    toolset="tools:only_in_chats",
)
