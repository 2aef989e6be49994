"""Stop and Continue, on a turn's live message. Both are for its requester alone."""

from channels.events import Click, Notice
from channels.markdown.literal import escape
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.people import Actor
from gateway.features.handoff import state as handoffs
from gateway.pipeline.inbound import stopping
from gateway.pipeline.inbound.routing import is_admitted, route
from gateway.pipeline.turns import live_message, submissions
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import Conversation, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id

GO_ON = "Continue where you stopped."


def press(tx: Tx, project: Project, account: str, click: Click, actor: Actor) -> Notice | None:
    action, _, id = click.value.removeprefix(live_message.BUTTON).partition(":")
    row, wording = tx.get(TurnRow, id=id), wording_at(project, account, click.place)
    if row and row.person != actor.id:
        record(tx, "button.refused", row.turn.seed, actor.id, turn=row.id)
        return Notice(escape(wording.say("not_your_turn")))
    answer: str | None = escape(wording.say("turn_is_over"))
    if row and action == "stop" and row.status != TurnStatus.ENDED:
        answer = stopping.stop_turn(tx, project, row, actor)
    elif row and action == "continue" and handoffs.open_in(tx, row.conversation):
        answer = escape(wording.say("handed_over"))
    elif row and action == "continue" and _continue(tx, project, row, click, actor):
        answer = None
    if row:
        live_message.update(tx, project, row.id)
    return Notice(answer) if answer else None


def _continue(tx: Tx, project: Project, row: TurnRow, click: Click, actor: Actor) -> bool:
    """A new turn with as many steps again. It has the old one in its history, and is as suspicious as that was."""
    talk = tx.one(Conversation, id=row.conversation)
    here = route(project, talk.account, talk.place)
    if not (row.outcome and live_message.can_continue(row) and row.position > talk.cleared):
        return False
    if not (here and here.conversation == talk.id and is_admitted(tx, project, here, click.author, actor)):
        return False
    tx.update(TurnRow, {"id": row.id}, outcome=row.outcome.model_copy(update={"continued": True}))
    before, kept = row.turn, {"asked", "link", "untrusted", "public", "member"}
    turn = Turn(id=new_id(16), seed=before.seed, requester=actor, address=before.address, request=GO_ON)
    origin = Origin(**{name: getattr(row.origin, name) for name in kept})
    submissions.accept(tx, talk.id, turn.replace(suspicious=before.suspicious), origin)
    record(tx, "turn.continued", before.seed, actor.id, turn=row.id, message=turn.id)
    return True
