"""Runs one check, so that whatever goes wrong with it becomes a line of the report."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from channels.failures import ChannelError, Moved, Unavailable
from channels.findings import Finding, Status
from gateway.core.errors import ActionError, ConfigError
from gateway.core.secrets import Secrets

LONGEST_DETAIL = 700


class Outcome(NamedTuple):
    subject: str
    status: Status
    detail: str


@dataclass(frozen=True)
class CheckRunner:
    secrets: Secrets
    seconds: float

    async def run(self, subject: str, check: Awaitable[Finding | Sequence[Finding]], fix: str) -> list[Outcome]:
        """`fix` is for a failure that does not name its own."""
        try:
            async with asyncio.timeout(self.seconds):
                found = await check
        except Exception as error:  # a third party's adapter or SDK must not end the other checks
            found = Finding("failed", self._explained(error, fix))
        return [self.outcome(subject, each) for each in ([found] if isinstance(found, Finding) else found)]

    def outcome(self, subject: str, finding: Finding) -> Outcome:
        detail = " ".join(self.secrets.mask(finding.text).split())
        return Outcome(self.secrets.mask(subject), finding.status, detail[:LONGEST_DETAIL])

    def _explained(self, error: Exception, fix: str) -> str:
        if isinstance(error, Moved):
            return f"{error}: write that id instead"
        if isinstance(error, ChannelError | ConfigError) and not isinstance(error, Unavailable):
            return str(error)
        if isinstance(error, TimeoutError):
            return f"no answer within {self.seconds:g} s. {fix}"
        cause = str(error) if isinstance(error, Unavailable | ActionError) else f"{type(error).__name__}: {error}"
        return f"{self.secrets.mask(cause)[: LONGEST_DETAIL // 2].rstrip('. ')}. {fix}"


async def together(checks: Iterable[Awaitable[list[Outcome]]]) -> list[Outcome]:
    """They run at once, and are reported in order."""
    return [outcome for outcomes in await asyncio.gather(*checks) for outcome in outcomes]
