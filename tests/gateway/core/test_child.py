import os
from functools import partial

import pytest

from channels.content import Reply
from channels.slack.render import render
from gateway.core.child_process import Unreadable, clean_environment, in_child, serve
from gateway.runtime.outbox import rendering


async def test_a_child_gets_none_of_the_gateways_secrets(monkeypatch):
    for name in ("MODEL_KEY", "ODDLY_NAMED", "HF_TOKEN"):
        monkeypatch.setenv(name, "fake-key-9")
    seen = await in_child("tests.gateway.core.test_child", b"", seconds=60)
    assert b"PATH" in seen
    assert b"fake-key-9" not in seen
    assert [name for name, value in clean_environment(downloads=True).items() if value == "fake-key-9"] == ["HF_TOKEN"]


async def test_a_child_that_cannot_be_started_costs_only_its_file(monkeypatch):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    with pytest.raises(Unreadable, match="on my side"):
        await in_child("gateway.llm.media.picture", b"", seconds=60)


async def test_a_long_reply_is_rendered_in_a_child_to_the_same_parts(monkeypatch):
    reply = Reply(markdown="**Bold** and [a link](https://example.org).\n\n" * 400)
    in_a_thread = await rendering.rendered(partial(render), reply)
    monkeypatch.setattr(rendering, "_render", None)  # so that only another process can do it
    assert await rendering.rendered(render, reply) == in_a_thread


if __name__ == "__main__":
    serve(lambda _: repr(dict(os.environ)).encode())
