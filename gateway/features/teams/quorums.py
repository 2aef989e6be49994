"""How many answers, and how varied, a team needs before it merges them."""

import logging
import re
from collections.abc import Sequence
from typing import Annotated, Literal

from gateway.core.settings import AnyCase, Count, Settings

log = logging.getLogger(__name__)

_FAMILIES = {
    "anthropic": "claude",
    "openai": r"gpt|o\d",
    "google": "gemini|gemma",
    "meta": "llama",
    "mistral": "(?:mi[sx]|code|magi|dev)s?tral",
    "alibaba": "qwen|qwq",
    "deepseek": "deepseek",
    "xai": "grok",
}


class Quorum(Settings):
    """The answers that a team needs. A provider serves a model, and a vendor made it."""

    min_agents: Count | None = None
    min_providers: Count | None = None
    min_vendors: Count | None = None
    on_shortfall: Annotated[Literal["error", "proceed"], AnyCase] = "error"

    @property
    def demands(self) -> dict[str, int]:
        return self.model_dump(exclude={"on_shortfall"}, exclude_none=True)

    def objection(self, models: Sequence[str], usual_agents: int) -> str | None:
        """Why a team may not go on, given the model behind each of its answers."""
        if not models:
            return "no member gave an answer"
        found = {
            "min_agents": len(models),
            "min_providers": len({name.partition("/")[0] for name in models}),
            "min_vendors": len(set(map(vendor_of, models))),
        }
        demands = {"min_agents": usual_agents} | self.demands
        short = "; ".join(
            f"`{key}` is {least}, and the answers count {found[key]}"
            for key, least in demands.items()
            if found[key] < least
        )
        if short and self.on_shortfall == "proceed":
            log.warning("A team goes on without its quorum: %s.", short)
            return None
        return short or None


def vendor_of(model: str) -> str:
    """By the model's family, or else by what its name is filed under."""
    folder, _, name = model.lower().rpartition("/")
    known = (vendor for vendor, family in _FAMILIES.items() if re.search(rf"\b(?:{family})", name))
    return next(known, folder.rpartition("/")[2])
