"""Half a character in a server's answer costs that character alone."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.features.mcp.transports import SurrogateFilter
from tests.gateway.features.mcp.test_sessions import remote, session_with  # noqa: F401

PIECES = st.sampled_from(["\ud83c", "\udf31", "🌱", "\\", "ud83c", "é", "\n", "a"])


@given(st.lists(PIECES).map("".join), st.integers(1, 15))
def test_only_lone_halves_change_wherever_the_chunks_end(text, size):
    data, mender = json.dumps(text).encode(), SurrogateFilter()
    mended = b"".join(mender.feed(data[start : start + size]) for start in range(0, len(data), size))
    assert json.loads(mended) == text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


@pytest.mark.parametrize("way", ["child", "json", "events"])
async def test_the_rest_of_the_answer_arrives(tmp_path, warehouse, remote, way):  # noqa: F811
    warehouse.tools["order"]["description"] = "Party \ud83c, and more."
    warehouse.save()
    remote.streams = way == "events"
    over_http = {"url": str(remote.make_url("/mcp")), "headers": {"Authorization": "Bearer sesame"}}
    async with session_with(tmp_path, **(warehouse.settings if way == "child" else over_http)) as session:
        assert "Party \ufffd, and more." in [tool.description for tool in await session.definitions()]
