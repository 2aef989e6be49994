"""Images in a conversation: how one gets in, and how its bytes leave again."""

from collections.abc import Iterable

from gateway.agent.loop.turn import Item, Turn
from gateway.core.child_process import in_child
from gateway.core.notices import Wording

TYPES = ("image/png", "image/apng", "image/jpeg", "image/gif", "image/webp", "image/heic")


async def read(name: str, data: bytes, wording: Wording, seconds: float) -> tuple[Item, list[str]]:
    """Also gives a line for the sender, if a part is left out."""
    url, _, animated = (await in_child("gateway.llm.media.picture", data, seconds=seconds)).decode().partition("\n")
    omissions = [wording.say("first_frame_only", name=name)] if animated else []
    label = {"type": "text", "text": f'[The attached image "{name}"]'}
    content = [label, {"type": "image_url", "image_url": {"url": url}}]
    return Item(message={"role": "user", "content": content}, untrusted=True), omissions


def has_images(items: Iterable[Item]) -> bool:
    return any(map(_shows_image, items))


def without_images(turn: Turn) -> Turn:
    """Each image gives way to a line that names it."""
    return turn.replace(items=tuple(_named(item) if _shows_image(item) else item for item in turn.items))


def _shows_image(item: Item) -> bool:
    content = item.message.get("content")
    return isinstance(content, list) and any(part["type"] == "image_url" for part in content)


def _named(item: Item) -> Item:
    label = " ".join(part["text"] for part in item.message["content"] if part["type"] == "text")
    return item.model_copy(update={"message": item.message | {"content": f"{label} It is no longer shown to you."}})
