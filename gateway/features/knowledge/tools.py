"""`search_knowledge`."""

from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.execution import Result
from gateway.features.knowledge.citations import quoted, relevant
from gateway.runtime.context import BuiltInContext


@tool(category="memory", read_only=True)
async def search_knowledge(query: str, context: BuiltInContext) -> Result:
    """Search your documents. Use it when the passages that you were shown do not hold the answer.

    Args:
        query: What to look for, in the words that a document would use.
    """
    if not query.strip():
        raise ToolError("`query` is empty. Write what to look for.")
    if not (found := await relevant(context.turn_context, query)):
        return Result("No passage fits. Try other words, or say that your documents do not cover it.")
    text, untrusted = quoted(context.turn_context, found)
    return Result(text, untrusted=untrusted)


TOOLS = (search_knowledge,)
