"""From a click, or the text typed after one, to a decision."""

from channels.events import Notice, Prompt, Response
from channels.markdown.literal import escape
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.signature import BadArguments
from gateway.hitl.approvals import edits, typed_arguments
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.decisions import Refusal, check, decide
from gateway.storage.db.store import Store
from gateway.storage.db.tables import Approval, Kind

LONGEST_PREFILL = 3000


async def respond(
    store: Store, project: Project, secrets: Secrets, actor: Actor, value: str, text: str | None
) -> Response:
    """`text` is None for a click. A choice that counts gets no answer, since the card itself changes."""
    choice = Choice.parse(value) or Choice(Action.APPROVE, "")
    outcome: Approval | Refusal
    if choice.action not in (Action.EDIT, Action.SEND_BACK):
        outcome = await store.write(decide, project, actor, choice)
    elif isinstance(outcome := await store.write(check, project, actor, choice), Refusal):
        pass
    elif text is None:
        return _prompt(choice, outcome)
    elif choice.action is Action.SEND_BACK:
        outcome = await store.write(decide, project, actor, choice, note=text.strip() or None)
    else:
        try:
            edit = await edits.propose(project, outcome, text, secrets, await store.read(lambda tx: tx.now))
            outcome = await store.write(decide, project, actor, choice, edit=edit)
            if isinstance(outcome, Refusal):  # the guard's reasons are on no card
                return Notice(escape(outcome.why), in_public="That edit is not allowed.")
        except BadArguments as error:
            outcome = Refusal(f"Nothing was changed: {error}")
    return Notice(escape(outcome.why)) if isinstance(outcome, Refusal) else None


def _prompt(choice: Choice, approval: Approval) -> Prompt:
    if choice.action is Action.SEND_BACK:
        return Prompt("Send back", "What should be different?", str(choice))
    if approval.kind == Kind.POST:
        label, current = "The new text of the post", str(approval.arguments["text"])
    else:
        label, current = "New values, as name: value lines", typed_arguments.write(approval.arguments)
    return Prompt("Edit", label, str(choice), current * (len(current) <= LONGEST_PREFILL))
