"""Reads slash commands, clicks and submitted modals, and builds their answers."""

import json
from collections.abc import Collection

from channels.content import Reply
from channels.events import Click, Command, Notice, Place, Prompt, Submission, User
from channels.markdown.plain import utf16_length
from channels.slack.api import Identity, Json
from channels.slack.inbound import place_in, readable
from channels.slack.render import Part, plain_text, render

TITLE_LIMIT = 24
LABEL_LIMIT = 2000
INPUT_LIMIT = 3000
MOST_BLOCKS = 50

_BOX = "answer"


def read_command(payload: Json, me: Identity, commands: Collection[str]) -> Command:
    """`/seedgate NAME [text]`. The slash command's own name is not checked, so an app may choose another."""
    words = readable(payload.get("text", ""), me, {}).split(maxsplit=1)
    name = words[0].lower().removeprefix("/") if words else ""
    if name not in commands and name != "pair":
        name, words = "help", []
    user = payload["user_id"]
    author = User(user, payload.get("user_name") or user, member=payload.get("team_id") == me.team)
    place = place_in(payload["channel_id"], None, user)
    return Command(payload["trigger_id"], place, author, name, "".join(words[1:]))


def read_click(payload: Json, me: Identity) -> Click:
    author, message = _author(payload, me), payload.get("message", {})
    thread = payload.get("container", {}).get("thread_ts") or message.get("thread_ts")
    # A card that people have replied to names itself as its thread.
    place = place_in(payload["channel"]["id"], None if thread == message.get("ts") else thread, author.id)
    return Click(payload["trigger_id"], place, author, str(payload["actions"][0].get("value", "")))


def read_submission(payload: Json, me: Identity) -> Submission:
    author, view = _author(payload, me), payload["view"]
    value, channel, thread = json.loads(view["private_metadata"])
    text = view["state"]["values"][_BOX][_BOX]["value"] or ""
    return Submission(view["id"], place_in(channel, thread, author.id), author, value, text)


def _author(payload: Json, me: Identity) -> User:
    user = payload["user"]
    return User(user["id"], user.get("username") or user["id"], member=user.get("team_id") == me.team)


def modal(prompt: Prompt, place: Place) -> Json:
    """The view carries all that its submission needs, so it outlives a restart."""
    box: Json = {"type": "plain_text_input", "action_id": _BOX, "multiline": True}
    # A text that was cut to fit could be submitted without anyone noticing, so one that is too long is left out.
    if 0 < utf16_length(prompt.initial) <= INPUT_LIMIT:
        box["initial_value"] = prompt.initial
    return {
        "type": "modal",
        "callback_id": _BOX,
        "title": plain_text(prompt.title, TITLE_LIMIT),
        "submit": plain_text("Submit"),
        "private_metadata": json.dumps([prompt.value, place.channel, place.thread]),
        "blocks": [{"type": "input", "block_id": _BOX, "label": plain_text(prompt.label, LABEL_LIMIT), "element": box}],
    }


def notice_part(notice: Notice) -> Part | None:
    """A notice is one message, however long."""
    parts = render(Reply(markdown=notice.markdown))[:MOST_BLOCKS]
    return Part(text=parts[0].text, body=tuple(block for part in parts for block in part.body)) if parts else None
