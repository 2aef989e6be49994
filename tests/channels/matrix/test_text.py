"""What needs no server: settings, addresses, mentions and HTML."""

import pytest
from pydantic import ValidationError

from channels.content import Card, Mention, Reply
from channels.matrix import PLATFORM
from channels.matrix.render import render
from channels.matrix.text import mentioned, readable
from channels.matrix.wire import MessageContent
from gateway.core.addresses import Address
from gateway.core.names import IdShape, Names
from gateway.core.people import Actor

ME = "@sam:example.org"
PILL = f'<a href="https://matrix.to/#/{ME}">Sam</a>'
NAMES = Names(None, {"matrix": IdShape(PLATFORM.id_pattern, PLATFORM.id_help)}, (), (), ())


@pytest.mark.parametrize(
    ("written", "chat", "thread"),
    [
        ("matrix:!AbC-_1", "!AbC-_1", None),
        ("matrix:!abc:example.org:8448/$Root", "!abc:example.org:8448", "$Root"),
        ("matrix: #general:example.org", "#general:example.org", None),
        ("matrix:user:@ana/ops:[::1]:8448", "user:@ana/ops:[::1]:8448", None),
    ],
)
def test_an_address_may_name_a_server(written, chat, thread):
    assert NAMES.address(written) == Address.parse(str(NAMES.address(written))) == ("matrix", chat, thread)


def test_a_person_keeps_their_server():
    assert Actor(id=NAMES.person("matrix:user:@ana:example.org"), name="Ana").user == "@ana:example.org"
    with pytest.raises(ValueError, match="@name:server"):
        NAMES.person("matrix:user:@ana")


@pytest.mark.parametrize("keys", [{}, {"user": "sam"}, {"password": "p"}, {"token": "t", "user": "s", "password": "p"}])
def test_an_account_has_one_way_to_sign_in(keys):
    with pytest.raises(ValidationError, match="either `token`"):
        PLATFORM.settings(homeserver="https://example.org", **keys)


@pytest.mark.parametrize(
    ("body", "html", "text", "users"),
    [
        ("Sam: is Samuel in?", f"{PILL}: is Samuel in?", "is Samuel in?", {ME}),
        (f"[Sam](https://matrix.to/#/{ME}) hi", f"{PILL} hi", "hi", {ME}),
        (f"{ME}, hi", None, "hi", {ME}),
        (f"{ME}.uk hi", None, f"{ME}.uk hi", set()),
        ("Sam is away", None, "Sam is away", set()),
        ("ask Ana", 'ask <a href="https://matrix.to/#/%40ana%3Ax">Ana</a>', "ask @Ana", {"@ana:x"}),
        (f"> <{ME}> old\n> text\n\nnew", f"<mx-reply>{PILL} old</mx-reply>new", "new", set()),
    ],
)
def test_mentions_as_clients_write_them(body, html, text, users):
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "$1"}}}
    content = MessageContent.model_validate({"msgtype": "m.text", "body": body, "formatted_body": html, **reply})
    assert (readable(content, ME), mentioned(content, ME)) == (text, users)


def test_text_stays_text_and_only_code_keeps_its_line_breaks():
    (part,) = render(Reply(markdown="**a**\n<img src=x>\n\n```\n</pre>\nb\n```"))
    assert part.html == "<p><strong>a</strong><br>&lt;img src=x&gt;</p><pre><code>&lt;/pre&gt;\nb</code></pre>"


def test_a_card_notifies_the_people_whom_it_mentions():
    mentions = (Mention(id="@ana:example.org", name="ana"),)
    (part,) = render(Card(title="Ask @bo:example.org", tone="waiting", status="Waiting", mentions=mentions))
    assert part.mentions == ("@ana:example.org",)
    assert part.html.startswith('<p><a href="https://matrix.to/#/@ana:example.org"')
