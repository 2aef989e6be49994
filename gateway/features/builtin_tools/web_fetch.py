"""`web_fetch`."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field
from yarl import URL

from gateway.core.child_process import Unreadable
from gateway.core.tool.definition import ToolError, tool
from gateway.features.builtin_tools.access import egress_policy
from gateway.llm.media import reader
from gateway.llm.media.reader import Kind
from gateway.llm.media.sections import Source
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
    """Read a web page, a text file, a PDF or an office document.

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
    url, body = str(response.url), response.body
    source = Source(URL(url).name, body, url, response.mime, response.charset or "")
    if (kind := reader.kind_of(source)) is Kind.HTML:
        source = source._replace(data=body[:MOST_MARKUP])
    elif kind in (Kind.PDF, Kind.OFFICE) and response.cut:
        raise Unreadable(f"it is larger than {MOST_BYTES:,} bytes")
    try:
        text = (await reader.read(source, LONGEST_TEXT, READING_SECONDS)).text_with_caveats
    except Unreadable as reason:
        raise Unreadable(f"it is not text, but {response.mime}") if str(reason) == reader.UNKNOWN else reason from None
    return text, not response.cut and len(source.data) == len(body) and len(text) < LONGEST_TEXT
