"""Lets a post out: into the outbox, the audit chain and its destinations' histories, all at once."""

from dataclasses import dataclass

from pydantic import JsonValue

from channels.content import Reply
from channels.events import Place
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.places import conversation_id, covering, place_of
from gateway.features.proactive.runs.start import UNASKED, known_place, said
from gateway.features.proactive.runs.trigger import Draft
from gateway.runtime.outbox.messages import OF_RUN, post
from gateway.security.guardrails.signed_output import SignedAgentOutput
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import Conversation, PostedMessage, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue import turns


def join_destination(tx: Tx, project: Project, to: Address, run: Turn) -> None:
    """For the seed that answers there, which may not be the one that posted."""
    place = known_place(tx, run.seed, to)
    if bound := next(
        (project.bindings[each] for each in covering(to.account, place) if each in project.bindings), None
    ):
        _join(tx, bound[0].id, to, place, run, since=tx.now)


def thread_under_post(tx: Tx, seed: str, address: Address, place: Place) -> Conversation | None:
    """For a thread that has no conversation yet. If it grew from a post, it gets one that begins with that post."""
    posted = tx.get(PostedMessage, account=address.account, chat=address.chat, message=address.thread)
    if not (posted and (row := tx.get(TurnRow, id=posted.turn)) and row.turn.items):
        return None
    _join(tx, seed, address, place, row.turn, since=0)
    return tx.one(Conversation, id=conversation_id(seed, address))


def _join(tx: Tx, seed: str, address: Address, place: Place, run: Turn, since: float) -> None:
    """Only the post itself joins, with its mark if it is untrusted, and as the words of whoever had it written."""
    conversation = conversation_id(seed, address)
    if not tx.get(Conversation, id=conversation):
        where = {"seed": seed, "account": address.account, "place": place}
        tx.insert(Conversation, id=conversation, **where, first_sent_at=since, last_sent_at=0)
    writer = "You" if seed == run.seed else f"The agent {run.seed}, under the same name as you,"
    post, authors = run.items[-1], (item.author for item in run.items if item.author)
    post = post.model_copy(update={"speakers": post.speakers.union(run.speakers, authors)})
    items = (said(f"[{writer} posted the following here.]"), post)
    turn = Turn(id=new_id(16), seed=seed, requester=run.requester, address=str(address), request="", items=items)
    turns.enqueue(tx, conversation, turn, Origin(asked=UNASKED))
    tx.update(TurnRow, {"id": turn.id}, status=TurnStatus.ENDED)


@dataclass(frozen=True)
class FinalDraft:
    """A draft that is ready to go. With `links`, no other address in it can be clicked."""

    draft: Draft
    links: frozenset[str] | None
    signed: SignedAgentOutput
    manifest: JsonValue


def release(tx: Tx, project: Project, sealed: FinalDraft, approval: str | None) -> None:
    run, turn = sealed.draft.run, sealed.draft.turn
    reply, person = Reply(markdown=sealed.draft.text, links=sealed.links), turn.requester.id
    for to in map(Address.parse, dict.fromkeys(run.to)):
        post(tx, to.account, place_of(to), reply, topic=f"{OF_RUN}{turn.id}", seed=turn.seed, person=person)
        join_destination(tx, project, to, turn)
    about = {"turn": turn.id, "to": list(run.to), "approval": approval, "manifest": sealed.manifest}
    record(tx, "post", turn.seed, person, PersonalText(person, sealed.signed.model_dump_json()), **about)
