"""Between a platform's places and the config's addresses."""

from channels.events import Place
from gateway.core.addresses import ANY_DM, ANY_ROOM, KEY, PROGRAM, Address


def conversation_id(seed: str, address: Address | str) -> str:
    return f"{seed} {address}"


def run_conversation(seed: str, turn: str) -> str:
    """Each run has one of its own, so it starts with no history and waits for nobody."""
    return conversation_id(seed, f"run {turn}")


def address_of(account: str, place: Place) -> Address:
    return Address(account, f"user:{place.peer}" if place.peer else place.channel, place.thread)


def has_chat(account: str) -> bool:
    """A program, and a caller of the HTTP API, get a turn's outcome and see no messages."""
    return account not in (PROGRAM, KEY)


def place_of(address: Address) -> Place:
    return Place("" if address.peer else address.chat, address.thread, address.peer)


def covering(account: str, place: Place) -> list[Address]:
    """Every address that covers a place, the most specific first."""
    chats = [chat for chat in (place.peer and f"user:{place.peer}", place.channel) if chat]
    threads = [Address(account, chat, place.thread) for chat in chats if place.thread]
    return [*threads, *(Address(account, chat) for chat in chats), Address(account, ANY_DM if place.peer else ANY_ROOM)]
