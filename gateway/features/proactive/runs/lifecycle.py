"""A run's two ends: it is queued as a turn like any other, and its text is posted."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from channels.content import Asked, Reply
from channels.events import Place
from gateway.agent.loop.turn import Item, Turn
from gateway.config.project import INBOX, Project
from gateway.config.schedules import tenants_among
from gateway.core.addresses import Address
from gateway.core.people import Actor
from gateway.core.places import conversation_id, covering, place_of, run_conversation
from gateway.features.proactive.runs.trigger import Draft
from gateway.runtime.outbox.messages import OF_RUN, post
from gateway.security.guardrails.signed_output import SignedAgentOutput
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import Origin, ProactiveRun
from gateway.storage.db.tables import Conversation, PostedMessage, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue import turns

UNASKED = Asked(message="", user="")


def start_run(
    tx: Tx,
    project: Project,
    seed: str,
    run: ProactiveRun,
    request: str,
    items: Sequence[Item],
    requester: Actor | None = None,
    address: str | None = None,
) -> str:
    """Returns its turn's id. `request` is what cards show, and `items` all that the model is given.

    If the last item is the assistant's, that is the text, and no model is called. The default requester is KIND:NAME.
    Without an `address`, it takes place where it posts.
    """
    requester = requester or Actor(id=(label := f"{run.kind}:{run.name}"), name=label)
    address = address or str(_home(project, run))
    turn = Turn(id=new_id(16), seed=seed, requester=requester, address=address, request=request, items=tuple(items))
    # Whatever a turn says on the side, such as a tool's file, goes to the operators and not past the reviewers.
    where = {"seed": seed, "account": INBOX.account, "place": place_of(INBOX)}
    conversation = run_conversation(seed, turn.id)
    tx.insert(Conversation, id=conversation, **where, first_sent_at=tx.now, last_sent_at=tx.now)
    turns.enqueue(tx, conversation, turn, Origin(asked=UNASKED, run=run))
    about = {"turn": turn.id, "kind": run.kind, "name": run.name, "to": list(run.to)}
    record(tx, "run.started", seed, requester.id, PersonalText(requester.id, request), **about)
    return turn.id


def said(text: str, untrusted: bool = False, author: Actor | None = None) -> Item:
    """Something that the model is told."""
    return Item(message={"role": "user", "content": text}, untrusted=untrusted, author=author)


def written(text: str, untrusted: bool = False) -> Item:
    """The text of a post."""
    return Item(message={"role": "assistant", "content": text}, untrusted=untrusted)


def known_place(tx: Tx, seed: str, address: Address) -> Place:
    """A direct chat's address lacks the chat's own id, by which a binding or a tenant may name it."""
    talk = tx.get(Conversation, id=conversation_id(seed, address))
    return talk.place if talk else place_of(address)


def _home(project: Project, run: ProactiveRun) -> Address:
    """Where the run counts as taking place. A tenant's channel comes first, so that its rules and reviewers bind."""
    to = [Address.parse(each) for each in run.to]
    return next(iter(tenants_among(to, project.tenant).values()), to[0])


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
    """Lets a post out: into the outbox, the audit chain and its destinations' histories, all at once."""
    run, turn = sealed.draft.run, sealed.draft.turn
    reply, person = Reply(markdown=sealed.draft.text, links=sealed.links), turn.requester.id
    for to in map(Address.parse, dict.fromkeys(run.to)):
        post(tx, to.account, place_of(to), reply, topic=f"{OF_RUN}{turn.id}", seed=turn.seed, person=person)
        join_destination(tx, project, to, turn)
    about = {"turn": turn.id, "to": list(run.to), "approval": approval, "manifest": sealed.manifest}
    record(tx, "post", turn.seed, person, PersonalText(person, sealed.signed.model_dump_json()), **about)
