"""A lone surrogate or a NUL, wherever it comes from, costs that one character."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from gateway.core.secrets import storable
from gateway.core.tool.execution import _text
from tests.fakes.records import File
from tests.harness.site import PLATFORMS

BROKEN = "a\ud83c\0b"


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_message_and_its_answer_get_through(site, platform):
    desk = await site.desk(platform)
    await site.start()
    user = desk.platform.user(f"ana{BROKEN}")
    earlier = await desk.room.say(user, BROKEN)
    file = File(f"{BROKEN}.txt", b"the file's text")
    turn = await site.ask(desk.room, user, f"before {BROKEN} after", text=BROKEN, attachment=file, reply_to=earlier)
    await desk.room.expect("b after")
    assert "the file's text" in turn.requests[0].transcript


@dataclass
class Row:
    name: str


class Model(BaseModel):
    name: str


@pytest.mark.parametrize(
    "value", [BROKEN, {BROKEN: 1}, Row(BROKEN), Model(name=BROKEN)], ids=lambda v: type(v).__name__
)
def test_a_tools_result_stays_whole(value):
    text = _text([value, *range(100)])
    assert text.endswith(",98,99]") and "b" in text


def test_a_pair_that_a_stream_split_is_joined():
    assert storable("\ud83c" + "\udf31") == "🌱"
