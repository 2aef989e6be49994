"""Posting in a seed's other rooms."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Middleware

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn("post_message", __name__)],
    middleware=[Middleware(120, "messaging", "tools:apply")],
)
