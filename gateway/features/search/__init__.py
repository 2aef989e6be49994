"""Finding texts by keyword and by meaning."""

from gateway.features import Feature, impersonal

KEEP_UP_EVERY = 60

FEATURE = Feature(__name__, tables=[impersonal("Collection", "counters")])
