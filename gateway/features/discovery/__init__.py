"""Tells the model of its skills, and picks the few tools that a request needs out of hundreds."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Middleware

FEATURE = Feature(
    __name__,
    built_ins=[
        BuiltIn("read_skill", __name__, lambda seed: bool(seed.skills)),
        BuiltIn(
            "discover_capabilities",
            __name__,
            lambda seed: seed.discovery.enabled == "on" and seed.discovery.register_meta_tool,
        ),
    ],
    middleware=[Middleware(30, "discovery", "selection:apply"), Middleware(50, "skills", "skills:apply")],
    toolset="tools:with_meta_tool",
    on_start="selection:start",
)
