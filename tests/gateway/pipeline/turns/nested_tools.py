import json

from gateway.core.tool.definition import composite
from gateway.runtime.context import BuiltInContext
from seedgate import tool


@composite
@tool
async def chain(steps: list[tuple[str, dict]], context: BuiltInContext) -> list:
    """Make these calls in order."""
    context.subcalls.progress = (context.subcalls.progress or 0) + 1
    results = [await context.subcalls.call(str(n), name, json.dumps(given)) for n, (name, given) in enumerate(steps)]
    return [*(result.text for result in results), f"run {context.subcalls.progress}"]
