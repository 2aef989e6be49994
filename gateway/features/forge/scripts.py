"""Sandbox mode: a tool's code as a script, with the seed's limits and the APIs that it was granted."""

import asyncio
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, JsonValue

from gateway.core.decoding import decode
from gateway.core.tool.definition import ToolError
from gateway.features.builtin_tools.access import workspace_of
from gateway.features.forge.cache import settings_of
from gateway.features.forge.definition import Sandbox
from gateway.runtime.context import TurnContext
from gateway.security.egress import client
from gateway.security.sandbox.crypto import crypto
from gateway.security.sandbox.pool import Api, Denied, Script

MOST_BYTES = 1 << 20
Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


class _Fetch(BaseModel, coerce_numbers_to_str=True):
    url: str
    method: Annotated[Method, BeforeValidator(lambda method: str(method).upper())] = "GET"
    headers: dict[str, str] | None = None
    body: str | None = None


class _Read(BaseModel):
    path: str


def script_of(ctx: TurnContext, sandbox: Sandbox) -> Script:
    settings = settings_of(ctx)
    apis: dict[str, Api] = {"fetch": partial(_fetch, ctx), "fs.readFile": partial(_read, ctx), "crypto": crypto}
    granted: dict[str, Api] = {name: apis[name] for name in sandbox.allowlist}
    return Script(sandbox.code, settings.sandbox_memory_mb, settings.sandbox_timeout_ms / 1000, granted)


# Secrets are masked before the script sees them, since it could spell them in a way that no mask finds.


async def _fetch(ctx: TurnContext, request: JsonValue) -> JsonValue:
    asked = _Fetch.model_validate(request)
    egress = client.EgressPolicy(
        ctx.project.settings.tools.allow_hosts, only_hosts=settings_of(ctx).fetch_domain_allowlist
    )
    body = None if asked.body is None else asked.body.encode()
    try:
        page = await client.fetch(
            asked.url, egress, method=asked.method, headers=asked.headers, body=body, most_bytes=MOST_BYTES
        )
    except ToolError as error:
        raise Denied(str(error)) from None
    answer = {"url": page.url, "status": page.status, "headers": dict(page.headers), "text": page.text}
    masked: JsonValue = ctx.secrets.mask_all(answer)
    return masked


async def _read(ctx: TurnContext, request: JsonValue) -> JsonValue:
    path = _Read.model_validate(request).path
    try:
        data = await asyncio.to_thread(lambda: workspace_of(ctx.project).read(path, MOST_BYTES))
        return ctx.secrets.mask(decode(data))
    except ToolError as error:
        raise Denied(str(error)) from None
    except UnicodeError:
        raise Denied(f"`{path}` is not UTF-8 text") from None
