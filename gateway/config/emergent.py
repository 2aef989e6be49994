"""A seed's `emergent`: whether it forges tools, and within which limits."""

import contextlib
import re
from collections.abc import Iterator
from ipaddress import ip_address
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from gateway.core.settings import Count, Many, Settings, lower, switch
from gateway.llm.client.settings import ModelSettings
from gateway.security.guard.levels import Permissions

ApiName = Literal["fetch", "fs.readFile", "crypto"]


def _api(written: object) -> object:
    return next((name for name in get_args(ApiName) if name.lower() == lower(written)), written)


SandboxApi = Annotated[ApiName, BeforeValidator(_api)]


def _host(written: str) -> str:
    with contextlib.suppress(ValueError):
        return str(ip_address(written.strip("[]")))
    with contextlib.suppress(UnicodeError):
        if re.fullmatch(r"[\w-]+(\.[\w-]+)*\.?", written) and written.encode("idna"):
            return written.lower()
    raise ValueError(f"`{written}` is not a host. Write one exact name, such as api.example.com, with no * or port")


class PromotionThreshold(Settings):
    """The bar for promoting a forged tool."""

    uses: Count = 5
    """The successful uses that it needs."""
    confidence: Annotated[float, Field(ge=0, lt=1)] = 0.8
    """The share of successes that it must exceed."""


class Emergent(Settings):
    max_session_tools: Count = 10
    """Forged tools in one conversation."""
    max_agent_tools: Annotated[int, Field(ge=0)] = 50
    """Forged tools that the seed keeps. 0 turns promotion off."""
    sandbox_memory_mb: Annotated[int, Field(ge=16, le=4096)] = 128
    """The heap of one call."""
    sandbox_timeout_ms: Annotated[int, Field(ge=50, le=600_000)] = 5000
    """The time of one call."""
    promotion_threshold: PromotionThreshold = PromotionThreshold()
    """When the seed keeps a tool."""
    judge_model: ModelSettings | None = None
    """Reviews a new tool. Unset, it is `models.judge`."""
    promotion_judge_model: ModelSettings | None = None
    """Reviews a tool before promotion."""
    allowed_sandbox_apis: Many[SandboxApi] = ()
    """The APIs that a tool may ask for."""
    fetch_domain_allowlist: Many[Annotated[str, AfterValidator(_host)]] = ()
    """The hosts that `fetch` may reach."""
    persist_sandbox_source: bool = False
    """Stores a tool's JavaScript, which restarts, sharing and export need."""

    @property
    def models(self) -> list[ModelSettings]:
        return [model for model in (self.judge_model, self.promotion_judge_model) if model]

    def idle_settings(self, permissions: Permissions, has_workspace: bool) -> Iterator[tuple[str, str]]:
        """The keys that a stricter setting overrides, each with its warning."""
        apis = self.allowed_sandbox_apis
        if self.fetch_domain_allowlist and "fetch" not in apis:
            yield "fetch_domain_allowlist", "no forged tool may fetch. Add `fetch` to `allowed_sandbox_apis`"
        if "fetch" in apis and not self.fetch_domain_allowlist:
            yield "allowed_sandbox_apis", "`fetch` can reach no host. Name some under `fetch_domain_allowlist`"
        if "fetch" in apis and not permissions.network:
            yield "allowed_sandbox_apis", "`fetch` needs the network, which the seed's permissions forbid"
        if "fs.readFile" in apis and permissions.files == "none":
            yield "allowed_sandbox_apis", "`fs.readFile` reads files, which the seed's permissions forbid"
        if "fs.readFile" in apis and not has_workspace:
            yield "allowed_sandbox_apis", "`fs.readFile` can reach no file. Set `tools.workspace` in gateway.yaml"


EmergentOrOff = Annotated[
    Emergent | None, switch("write true, false, or keys such as `max_session_tools` on lines below")
]
