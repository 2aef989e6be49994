"""A post joins the history of wherever people can answer it, as a turn that has ended."""

from channels.events import Place
from gateway.basics.addresses import Address
from gateway.config.project import Project
from gateway.loop.turn import Turn
from gateway.places import conversation_id, covering
from gateway.publishing.starting import UNASKED, known_place, said
from gateway.store.documents import Origin
from gateway.store.tables import Conversation, TurnRow, TurnStatus
from gateway.store.tables.schedules import PostedMessage
from gateway.store.transaction import Tx, new_id
from gateway.work import turns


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
