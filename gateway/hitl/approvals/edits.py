"""A validated call with its preview: the model's own, or a reviewer's edit of it."""

import asyncio
import inspect
import logging
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from gateway.core.secrets import Secrets
from gateway.core.threads import in_own_thread
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments

log = logging.getLogger(__name__)

PREVIEW_TIMEOUT = 2


@dataclass(frozen=True)
class Proposal:
    """A validated call. Making one runs the tool author's code, so it is done outside any transaction."""

    tool: Tool
    arguments: Arguments
    preview: str | None

    @classmethod
    async def of(cls, tool: Tool, arguments: Arguments, secrets: Secrets, now: datetime | None = None) -> "Proposal":
        """`now` is the gateway's local time, for a preview that has a parameter of that name."""
        if not tool.preview:
            return cls(tool, arguments, None)
        try:
            timed = now and "now" in inspect.signature(tool.preview).parameters
            describe = (replace(tool, preview=partial(tool.preview, now=now)) if timed else tool).describe
            async with asyncio.timeout(PREVIEW_TIMEOUT):
                return cls(tool, arguments, secrets.mask(await in_own_thread(lambda: describe(arguments))))
        except Exception:
            log.exception("The preview of %s failed, so its card goes without one", tool.name)
            return cls(tool, arguments, None)
