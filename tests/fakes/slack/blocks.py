"""Block Kit limits, for the blocks that the adapter uses."""

from collections.abc import Iterator
from typing import Any

from ..records import Json, Refusal
from .errors import refuse


def _invalid(problem: str, path: str) -> Refusal:
    return refuse("invalid_blocks", f"{problem} [json-pointer:{path}]")


def _string(value: Any, limit: int, path: str) -> None:
    if not isinstance(value, str):
        raise _invalid("must provide a string", path)
    if not value:
        raise _invalid("must be more than 0 characters", path)
    if len(value) > limit:
        raise _invalid(f"must be less than {limit + 1} characters", path)


def _text(node: Any, limit: int, path: str, *, plain: bool = False) -> None:
    if not isinstance(node, dict):
        raise _invalid("must provide an object", path)
    if node.get("type") not in (("plain_text",) if plain else ("plain_text", "mrkdwn")):
        raise _invalid("must be a valid enum value", f"{path}/type")
    _string(node.get("text"), limit, f"{path}/text")


def _items(items: Any, limit: int, path: str) -> Iterator[tuple[Json, str]]:
    if not items:
        raise _invalid("must provide at least 1 items", path)
    if len(items) > limit:
        raise _invalid(f"no more than {limit} items allowed", path)
    return ((item, f"{path}/{index}") for index, item in enumerate(items))


def _element(element: Json, path: str, seen: set[str]) -> None:
    action_id = element.setdefault("action_id", f"a{len(seen)}+Q")
    _string(action_id, 255, f"{path}/action_id")
    if action_id in seen:
        raise _invalid(f'`action_id` "{action_id}" already exists', f"{path}/action_id")
    seen.add(action_id)
    if element["type"] == "button":
        _text(element.get("text"), 75, f"{path}/text", plain=True)
        if "value" in element:
            _string(element["value"], 2000, f"{path}/value")
        if element.get("style", "primary") not in ("primary", "danger"):
            raise _invalid("must be a valid enum value", f"{path}/style")
    elif element["type"] == "plain_text_input" and element.get("initial_value"):
        _string(element["initial_value"], 3000, f"{path}/initial_value")


def _rich_text(node: Json, path: str) -> None:
    """A broadcast is refused too, since the adapter must never send one."""
    kind = node.get("type", "")
    if kind in ("text", "link"):
        _string(node.get("text" if kind == "text" else "url"), 12000, path)
    elif kind in ("user", "usergroup"):
        _string(node.get(f"{kind}_id"), 255, path)
    elif kind.startswith("rich_text"):
        for item, where in _items(node.get("elements"), 10000, f"{path}/elements"):
            _rich_text(item, where)
    else:
        raise _invalid(f"unsupported type: {kind}", f"{path}/type")


def _block(block: Json, path: str) -> None:
    seen: set[str] = set()
    match block.get("type"):
        case "section":
            _text(block.get("text"), 3000, f"{path}/text")
        case "rich_text":
            _rich_text(block, path)
        case "actions":
            for item, where in _items(block.get("elements"), 25, f"{path}/elements"):
                _element(item, where, seen)
        case "input":
            _text(block.get("label"), 2000, f"{path}/label", plain=True)
            _element(block["element"], f"{path}/element", seen)
        case kind:
            raise _invalid(f"unsupported type: {kind}", f"{path}/type")


def check_blocks(blocks: Any, limit: int = 50, root: str = "/blocks") -> None:
    """Validate, and fill in the ids that Slack generates."""
    if not isinstance(blocks, list):
        raise refuse("invalid_blocks_format")
    seen: set[str] = set()
    for block, path in _items(blocks, limit, root) if blocks else ():
        block_id = block.setdefault("block_id", f"b{len(seen)}=K")
        _string(block_id, 255, f"{path}/block_id")
        if block_id in seen:
            raise _invalid(f'`block_id` "{block_id}" already exists', f"{path}/block_id")
        seen.add(block_id)
        _block(block, path)


def check_view(view: Json) -> None:
    try:
        _text(view.get("title"), 24, "/view/title", plain=True)
        check_blocks(view.get("blocks"), 100, "/view/blocks")
        if "submit" in view or any(block["type"] == "input" for block in view["blocks"]):
            _text(view.get("submit"), 24, "/view/submit", plain=True)
        for key, limit in (("private_metadata", 3000), ("callback_id", 255)):
            if view.get(key):
                _string(view[key], limit, f"/view/{key}")
    except Refusal as refusal:
        raise refuse("invalid_arguments", refusal.reason.partition(": ")[2]) from None
