"""Under untrusted content, a link that the model made up could carry data out when someone clicks it."""

from collections.abc import Iterable

from channels.markdown.parse import addresses
from gateway.loop.turn import Item, Message


def given_links(reply: str, instructions: str, items: Iterable[Item]) -> frozenset[str]:
    """The addresses in `reply` that someone other than the model gave first, word for word."""
    given, made_up = set(addresses(instructions)), ""
    for item in items:
        text = text_of(item.message)
        if item.message["role"] == "assistant":
            calls = item.message.get("tool_calls") or ()
            made_up += " ".join([text, *(call["function"]["arguments"].replace("\\/", "/") for call in calls)])
        else:  # a tool that echoes its arguments has given nothing
            given |= {url for url in addresses(text) if url in reply and (item.author or url not in made_up)}
    return frozenset(url for url in given if url in reply)


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
