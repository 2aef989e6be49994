"""A seed's documents, and the passages of them that a turn is shown."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Middleware, impersonal
from gateway.features.search import KEEP_UP_EVERY

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn("search_knowledge", __name__, lambda seed: bool(seed.knowledge))],
    tables=[impersonal("Document", "digests of the operator's files"), impersonal("Passage", "the operator's files")],
    middleware=[Middleware(80, "knowledge", "citations:apply")],
    jobs={"indexing:keep_up": KEEP_UP_EVERY},
)
