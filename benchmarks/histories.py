"""Earlier turns, written straight into the database: playing that many would take minutes."""

from sqlalchemy import insert

from benchmarks.sites import Site, direct_chat
from channels.content import Asked
from channels.events import Place
from gateway.agent.loop.turn import Item, Turn
from gateway.core.people import Actor
from gateway.core.places import address_of, conversation_id
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import Conversation, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id, table_of
from tests.fakes import Chat, Platform

EARLIER_TURNS = 20
QUESTION = "Could you tell me where my order is? I placed it last week, and have heard nothing since."
ANSWER = "Your order left the warehouse this morning, and should arrive on Friday. " * 4
ASKED, ANSWERED = {"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}


def chats_with_history(
    site: Site, platform: Platform, count: int, turns: int = EARLIER_TURNS, name: str = "user"
) -> list[Chat]:
    chats = [direct_chat(platform, f"{name}{number}") for number in range(count)]
    with site.store() as store:
        store.write_now(lambda tx: [_write_history(tx, chat, turns) for chat in chats])
    return chats


def _write_history(tx: Tx, chat: Chat, turns: int) -> None:
    account, user = chat.platform.name, chat.peer.id if chat.peer else ""
    place = Place(chat.id, None, user)
    address, person = address_of(account, place), Actor(id=f"{account}:user:{user}", name=chat.name)
    talk, times = conversation_id(account, address), {"first_sent_at": tx.now, "last_sent_at": tx.now}
    tx.insert(Conversation, id=talk, seed=account, account=account, place=place, counter=turns, **times)
    items = Item(message=ASKED, author=person), Item(message=ANSWERED)
    turn = Turn(id="", seed=account, requester=person, address=str(address), request=QUESTION, items=items)
    same = {"conversation": talk, "person": person.id, "status": TurnStatus.ENDED, "created_at": tx.now}
    origin = Origin(asked=Asked(message="1", user=user))
    rows = [
        same | {"id": (id := new_id()), "position": position, "origin": origin, "turn": turn.replace(id=id)}
        for position in range(1, turns + 1)
    ]
    tx.connection.execute(insert(table_of(TurnRow)), rows)
