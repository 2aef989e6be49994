"""Tools that a seed makes for itself: forging, testing, judging, running, promoting and sharing them."""

from gateway.config.built_ins import BuiltIn
from gateway.features import NO_OPEN_WORK, Feature, Middleware, Table

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn("forge_tool", __name__, lambda seed: seed.emergent is not None)],
    tables=[Table("ForgedTool", erase="lifecycle:erase", expire="lifecycle:expire", restore=NO_OPEN_WORK)],
    middleware=[Middleware(130, "forge", "middleware:apply")],
    toolset="middleware:with_forged",
)
