"""`generate_text`."""

from typing import Annotated

from pydantic import Field

from gateway.inference.asking import ask
from gateway.loop.agent import ModelDown
from gateway.scene import BuiltInContext
from gateway.tools.definition import ToolError, tool
from gateway.tools.running import Result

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
        text = await ask(context.scene, "generate_text", system or PLAIN, prompt, max_tokens=max_tokens)
    except ModelDown:
        raise ToolError("the model could not answer.") from None
    return Result(text or "The model wrote nothing.", untrusted=context.untrusted)
