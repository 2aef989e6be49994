"""Queues a run. From there on it is a turn like any other, until it has its text."""

from collections.abc import Sequence

from channels.content import Asked
from channels.events import Place
from gateway.agent.loop.turn import Item, Turn
from gateway.config.project import INBOX, Project
from gateway.config.schedules import tenants_among
from gateway.core.addresses import Address
from gateway.core.people import Actor
from gateway.core.places import conversation_id, place_of, run_conversation
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import Origin, ProactiveRun
from gateway.storage.db.tables import Conversation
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
) -> str:
    """Returns its turn's id. `request` is what cards show, and `items` all that the model is given.

    If the last item is the assistant's, that is the text, and no model is called. The default requester is KIND:NAME.
    """
    requester = requester or Actor(id=(label := f"{run.kind}:{run.name}"), name=label)
    address = str(_home(project, run))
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
