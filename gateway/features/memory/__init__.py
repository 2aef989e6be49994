"""What a seed remembers beyond a conversation's recent turns."""

from gateway.config.built_ins import BuiltIn
from gateway.features import NO_OPEN_WORK, Delete, Feature, Middleware, Table
from gateway.features.search import KEEP_UP_EVERY

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn(name, __name__, lambda seed: bool(seed.memory)) for name in ("remember", "memory_read")],
    tables=[
        Table("Summary", erase="summaries:erase", expire=Delete("since"), restore=NO_OPEN_WORK),
        Table("MemoryRow", erase="recording:erase", expire="recording:expire", restore=NO_OPEN_WORK),
    ],
    middleware=[Middleware(90, "summary", "summaries:apply"), Middleware(100, "memory", "recall:apply")],
    after_turn="recording:reflect",
    jobs={"recall:keep_up": KEEP_UP_EVERY},
)
