"""Teams of agents: the seven strategies, and `launch_agency`."""

from gateway.config.built_ins import BuiltIn
from gateway.features import Feature, Middleware

FEATURE = Feature(
    __name__,
    built_ins=[BuiltIn("launch_agency", __name__, lambda seed: seed.agencies.launch)],
    middleware=[Middleware(60, "personas", "personas:apply")],
)
