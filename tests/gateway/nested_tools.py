import json

from gateway.scene import BuiltInContext
from gateway.tools.definition import composite
from seedgate import tool


@composite
@tool
async def chain(steps: list[tuple[str, dict]], context: BuiltInContext) -> list:
    """Make these calls in order."""
    context.nest.progress = (context.nest.progress or 0) + 1
    results = [await context.nest.call(str(n), name, json.dumps(given)) for n, (name, given) in enumerate(steps)]
    return [*(result.text for result in results), f"run {context.nest.progress}"]
