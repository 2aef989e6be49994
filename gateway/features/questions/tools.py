"""`ask_user`. Like any composite tool it runs again after its wait, and then finds its question closed."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, StringConstraints

from gateway.agent.loop.subcalls import SubCallDeferred
from gateway.core.places import has_chat
from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals import questions
from gateway.runtime.context import BuiltInContext
from gateway.storage.db.documents import CallRequest
from gateway.storage.db.tables import Status

LONGEST_OPTION = 60  # which fits a button on every platform
Option = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_OPTION)]


@tool
async def ask_user(
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)],
    options: Annotated[list[Option], Field(min_length=2, max_length=10)],
    context: BuiltInContext,
) -> str:
    """Ask the person a question with buttons, and wait for their answer. They may also answer in their own words.

    Args:
        question: In plain text.
        options: A short label for each button.
    """
    ctx = context.turn_context
    if ctx.run or not has_chat(ctx.address.account) or "/" in context.call_id:
        raise ToolError("there is nobody to ask here. Go on without an answer, or say what you need to know.")
    if not (asked := await ctx.store.read(questions.asked_by, context.call_id)):
        shown = await _screened(context, question, options)
        request = CallRequest(requester=ctx.requester, address=str(ctx.address), turn=ctx.turn)
        asked = await ctx.store.write(questions.ask, ctx.project, ctx.seed.id, context.call_id, request, shown)
    if asked.status == Status.PENDING:
        raise SubCallDeferred(asked.id)
    if asked.status != Status.APPROVED:
        raise ToolError("they did not answer. Do not choose for them.")
    return f"They chose: {asked.note}" if asked.note else questions.ANSWER_FOLLOWS


async def _screened(context: BuiltInContext, question: str, options: list[str]) -> Arguments:
    """People read all of it, so it passes the guardrails that an answer would."""
    if len({option.casefold() for option in options}) < len(options):
        raise ToolError("two of the options are the same.")
    text = "\n".join((question, *options))
    if not (reply := await context.for_chat(text)) or reply.markdown != text:
        raise ToolError("a safety check objected to this question, so it was not asked.")
    return {"question": question, "options": [" ".join(option.split()) for option in options]}


TOOLS = (replace(ask_user, confined=True, composite=True),)
