"""Whatever a model writes, each platform accepts every part, and a reader sees every word in order."""

import asyncio
import itertools
import re
from contextlib import AsyncExitStack

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from channels import platforms
from channels.conformance.account import Account
from channels.content import Reply
from channels.events import Place
from tests import fakes

WORD = "§"  # each one becomes a different numbered word
MARKS = [*"*_~`|\\<>&#[]()!@:-+.'\"", "**", "__", "~~", "||", "```", "&amp;", "<b>", "<!here>", "@everyone", "@ann"]
ODDITIES = ["🌱", "👩‍👩‍👧", "é", "漢字", "\u200b", "\u202e", "\xa0", "\t", "https://example.com/a_(b)?c=1&d=*"]

noise = st.lists(st.sampled_from(MARKS + ODDITIES), max_size=4).map("".join)
# Words are kept out of what is hidden or repeated by design: a link's address, a fence's language, a table's header.
inline = st.recursive(
    st.just(WORD) | noise.filter(lambda text: not re.search(r"\][(:\[]|```|~~~|<", text)),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=5).map(" ".join)
        | st.builds(
            str.format, st.sampled_from(["**{}**", "*{}*", "~~{}~~", "`{}`", "[{}](https://example.com)"]), inner
        )
    ),
    max_leaves=8,
)
line = inline.map(lambda text: f"{WORD} {text}")
cell = line.map(lambda text: text.replace("|", "/"))
code = st.lists(noise.map(lambda text: f"{WORD} {text}"), min_size=1, max_size=4).map("\n".join)
repeats = st.sampled_from([1, 1, 1, 2, 60, 400])


def repeated(texts, separator):
    return st.builds(lambda text, times: separator.join([text] * times), texts, repeats)


def nested(marker, markdown):
    indent = marker if marker == "> " else " " * len(marker)
    return marker + markdown.replace("\n", "\n" + indent)


leaf = st.one_of(
    repeated(line, " "),
    repeated(line, "\n"),
    repeated(line.map("- {}".format), "\n"),
    repeated(line, " ").map("## {}".format),
    repeated(code, "\n").map("~~~~~~~~~~python\n{}\n~~~~~~~~~~".format),
    repeated(st.builds("| {} | {} |".format, cell, cell), "\n").map("| a | b |\n|---|---|\n{}".format),
    noise.map(lambda text: f"{WORD} {text}"),
    st.just("___"),
)
markdown = st.recursive(
    leaf,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map("\n\n".join)
        | st.builds(nested, st.sampled_from(["> ", "- ", "7. "]), inner)
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module", params=fakes.PLATFORMS, ids=lambda platform: platform.name)
def shown(request):
    """Sends a reply through the real adapter, and gives the messages that the fake made of it."""

    async def connect():
        fake = await stack.enter_async_context(request.param())
        account = Account(platforms.find(fake.name), fake.settings)
        stack.push_async_callback(account.close)
        return fake, account

    def send(reply):
        sent = runner.run(account.post(Place(room.id), reply))
        assert not fake.violations
        return [room.by_id[message] for message in sent]

    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        fake, account = runner.run(connect())
        room = fake.room("support")
        fake.user("ann")
        yield send
        runner.run(stack.aclose())


seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=HealthCheck,
)


@seeded
@given(markdown)
def test_every_word_arrives_in_order(shown, template):
    numbers = itertools.count()
    source = re.sub(WORD, lambda _: f"w{next(numbers)}x", template)
    messages = shown(Reply(markdown=source))
    assert re.findall(r"w\d+x", " ".join(message.text for message in messages)) == re.findall(r"w\d+x", source)
    assert not any(message.pinged for message in messages)


@seeded
@given(
    repeated(st.lists(noise | st.text(max_size=5) | st.sampled_from(["\n", "\n\n", " "])).map("".join), ""),
    st.booleans(),
)
def test_any_text_is_accepted(shown, source, unfinished):
    assert not any(message.pinged for message in shown(Reply(markdown=source, unfinished=unfinished)))
