"""What can be done about each kind of model failure, by an operator and by whoever asked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remedy:
    """A kind of model failure, in plain words.

    `fix` is for operators. `advice` is the key of what the requester is told, who may be a stranger.
    One that is `of_request` says nothing about the next request.
    """

    what: str
    fix: str
    advice: str = "try_later"
    of_request: bool = False


KEY = Remedy("It has no key that its provider accepts", "Check the model's `api_key`.", "try_when_fixed")
CREDIT = Remedy("Its credit is used up", "Add credit, or raise the limit, with its provider.", "try_when_fixed")
NAME = Remedy("Its provider does not know it", "Check the model's `name` and `api_base`.", "try_when_fixed")
UNREACHABLE = Remedy("It cannot be reached", "Check that its server is running, the model's `api_base`, and any proxy.")
SILENT = Remedy("It does not answer in time", "Check its server's load, or raise the model's `timeout`.", "try_slow")
BUSY = Remedy("It is over its rate limit", "Raise the limit with its provider, or add a `models.fallback`.", "try_busy")
SERVER = Remedy("Its server has a fault", "Wait for its provider, or add a `models.fallback`.")
NO_EMBEDDINGS = Remedy(
    "It gives no embeddings",
    "Search is by keyword alone meanwhile. Check `embeddings` in gateway.yaml, or set it to `off`.",
)
REQUEST = Remedy(
    "It could not serve the last request",
    "If that happens to every request, `seedgate doctor` checks the model's settings.",
    "try_otherwise",
    of_request=True,
)
