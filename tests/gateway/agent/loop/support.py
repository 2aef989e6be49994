"""Plain data for the loop."""

from gateway.agent.loop.turn import Item
from gateway.core.people import Actor

ANA, BEN = Actor(id="work:user:1", name="ana"), Actor(id="work:user:2", name="ben", roles={"work:role:9"})


def user(text, author=ANA, **more):
    return Item(message={"role": "user", "content": text}, author=author, **more)


def said(text):
    return {"role": "assistant", "content": text}


def calling(*names, arguments="{}"):
    calls = [{"id": name, "type": "function", "function": {"name": name, "arguments": arguments}} for name in names]
    return {"role": "assistant", "tool_calls": calls}


def result(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


def items(*messages):
    return [Item(message=message) for message in messages]
