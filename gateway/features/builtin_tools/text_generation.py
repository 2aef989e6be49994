"""`generate_text`."""

from typing import Annotated

from pydantic import Field

from gateway.agent.loop.agent import ModelDown
from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.execution import Result
from gateway.features.usage.models import ask
from gateway.runtime.context import BuiltInContext

PLAIN = "Do what the text asks, and answer with the result alone."


@tool(category="text", read_only=True, timeout="2m")
async def generate_text(
    prompt: Annotated[str, Field(min_length=1)],
    context: BuiltInContext,
    system: str | None = None,
    max_tokens: Annotated[int, Field(ge=1, le=100_000)] | None = None,
) -> Result:
    """Have a language model write, summarise or rework a text. It sees only `system` and `prompt`, and has no tools."""
    try:
        text = await ask(context.turn_context, "generate_text", system or PLAIN, prompt, max_tokens=max_tokens)
    except ModelDown:
        raise ToolError("the model could not answer.") from None
    return Result(text or "The model wrote nothing.", untrusted=context.untrusted)
