"""A forged tool's two modes: steps that call other tools, and a script with the seed's limits and its granted APIs."""

import asyncio
import json
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, JsonValue, TypeAdapter

from gateway.core.decoding import decode
from gateway.core.tool.definition import Tool, ToolError
from gateway.core.tool.execution import without_edit
from gateway.core.tool.signature import Arguments
from gateway.features.builtin_tools.access import workspace_of
from gateway.features.forge.cache import settings_of
from gateway.features.forge.definition import Compose, Sandbox, Step
from gateway.features.forge.references import Absent, Known
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.security.egress import client
from gateway.security.sandbox.crypto import crypto
from gateway.security.sandbox.pool import Api, Denied, Script

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue, config={"allow_inf_nan": False})

MOST_BYTES = 1 << 20
Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


class StepFailed(Exception):
    def __init__(self, step: Step, why: str) -> None:
        super().__init__(f"the step `{step.name}` ({step.tool}) failed, and no later one ran. {why}")


async def run_steps(compose: Compose, input: Mapping[str, JsonValue], context: BuiltInContext) -> JsonValue:
    """Each step is a call of its own, through the tool executor. One that has run is never run again."""
    outputs: list[JsonValue | Absent] = []
    output: JsonValue = None
    for index, step in enumerate(compose.steps):
        output = await run_step(str(index), step, Known(input, outputs).fill(step.input_mapping), context)
        outputs.append(output)
    return output


async def run_step(key: str, step: Step, arguments: Arguments, context: BuiltInContext) -> JsonValue:
    result = await context.subcalls.call(key, step.tool, json.dumps(arguments, ensure_ascii=False))
    if result.ending != "done":
        raise StepFailed(step, result.text)
    return _output(context.tools[step.tool], without_edit(result.text))


def _output(tool: Tool, text: str) -> JsonValue:
    """A result reaches us as text. It is JSON if it reads as such, but a tool that promises text may say "42"."""
    try:
        value = _JSON.validate_json(text)
    except ValueError:
        return text
    gives_text = getattr(tool.function, "__annotations__", {}).get("return") in (str, "str")
    return text if gives_text and not isinstance(value, dict | list) else value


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
