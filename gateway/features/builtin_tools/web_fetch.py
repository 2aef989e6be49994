"""`web_fetch`."""

import asyncio
import re
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from gateway.core.child_process import Unreadable, in_child
from gateway.core.decoding import media_type
from gateway.core.tool.definition import ToolError, tool
from gateway.features.builtin_tools.access import egress_policy
from gateway.runtime.context import BuiltInContext

if TYPE_CHECKING:
    from gateway.security.egress.client import Response

MOST_BYTES = 10_000_000
MOST_MARKUP = 2_000_000
LONGEST_PART = 30_000
LONGEST_TEXT = 1_000_000
READING_SECONDS = 15
ACCEPT = "text/html, text/*;q=0.9, application/json;q=0.9, application/pdf;q=0.8, */*;q=0.1"


@tool(category="research", read_only=True, open_world=True)
async def web_fetch(url: str, context: BuiltInContext, offset: Annotated[int, Field(ge=0)] = 0) -> str:
    """Read a web page, a text file or a PDF.

    Args:
        url: A whole http:// or https:// address. Copy one that you were given exactly.
        offset: The character at which to go on in a long text.
    """
    from gateway.security.egress.client import fetch

    ctx = context.turn_context
    response = await fetch(url, egress_policy(ctx.project), headers={"Accept": ACCEPT}, most_bytes=MOST_BYTES, cut=True)
    if not response.ok:
        raise ToolError(f"the server answered with HTTP {response.status}.")
    try:
        text, whole = await _text_of(response)
    except Unreadable as reason:
        raise ToolError(f"it cannot be read: {reason}.") from None
    text = ctx.secrets.mask(text)  # before it is cut, or a secret could be read in halves
    end = offset + LONGEST_PART
    if end < len(text):
        return f"{text[offset:end]}\n[cut: it has {len(text):,} characters. To go on, call again with offset {end}]"
    return (text[offset:] or "There is no text here.") + ("" if whole else "\n[cut: the rest is too long to read]")


async def _text_of(response: "Response") -> tuple[str, bool]:
    """The text, and whether that is all of it."""
    body, charset = response.body, re.sub(r"[^\w-]", "", response.charset or "")[:40]
    opening = body[:1024].lstrip().lower()
    if media_type(body) == "application/pdf":
        if response.cut:
            raise Unreadable(f"it is larger than {MOST_BYTES:,} bytes")
        text = (await in_child("gateway.llm.media.pdf", body, str(LONGEST_TEXT), seconds=READING_SECONDS)).decode()
    elif "html" in response.mime or opening.startswith((b"<!doctype html", b"<html")):
        page = f"{response.url}\n".encode() + body[:MOST_MARKUP]
        text = (
            await in_child("gateway.features.builtin_tools.html_text", page, charset, seconds=READING_SECONDS)
        ).decode()
        return text[:LONGEST_TEXT], len(body) <= MOST_MARKUP and len(text) <= LONGEST_TEXT
    elif "\0" in (text := await asyncio.to_thread(lambda: response.text))[:LONGEST_PART]:
        raise Unreadable(f"it is not text, but {response.mime}")
    return text[:LONGEST_TEXT], not response.cut and len(text) < LONGEST_TEXT
