import re

import pytest

from gateway.core.addresses import Address
from gateway.core.people import OPERATOR, Actor
from gateway.features.sign_in import links
from gateway.storage.db.tables import ConsoleMessage, OutboundMessage
from tests.harness.site import address, person


async def sent(site, actor, asked_in):
    def send(tx):
        link = links.issue(tx, "connect", actor, {"server": "tracker"})
        links.send(tx, link, f"Open {links.placeholder(link)} now", Address.parse(asked_in))

    await site.runtime.store.write(send)
    await site.settle()


def token_in(text):
    return re.search(r"http://127\.0\.0\.1:8321/connect/([\w-]+)", text)[1]


@pytest.fixture
async def desk(site):
    site.config["http"] = {}
    desk = await site.desk("slack")
    await site.start()
    return desk


async def test_a_link_goes_to_its_person_alone_is_stored_nowhere_and_works_once(site, desk):
    slack, store, keys = desk.platform, site.runtime.store, site.runtime.keys
    ana = Actor(id=person(slack, "ana"), name="Ana")
    await sent(site, ana, address(desk.room))
    token = token_in((await slack.dm(slack.user("ana")).expect()).text)

    assert not desk.room.messages
    assert token not in repr(site.rows(OutboundMessage))
    assert token not in site.runtime.secrets.mask(f"what is http://127.0.0.1:8321/connect/{token}?")
    for purpose, wrong in (("login", token), ("connect", token[:-1]), ("connect", token[:16]), ("connect", "é")):
        assert not await store.read(links.find, keys, purpose, wrong)
    link = await store.write(links.use, keys, "connect", token)
    assert (link.actor, link.about) == (ana, {"server": "tracker"})
    assert not await store.write(links.use, keys, "connect", token)


async def test_a_link_in_the_console_works_only_for_its_person_and_until_it_expires(site, desk):
    store, keys = site.runtime.store, site.runtime.keys
    await sent(site, OPERATOR, "web:shop")
    token = token_in(site.rows(ConsoleMessage, chat="shop")[0].content.markdown)

    for other in (None, Actor(id="web:user:ben@example.com", name="Ben")):
        assert not await store.read(links.find, keys, "connect", token, other)
    assert await store.read(links.find, keys, "connect", token, OPERATOR)
    await site.advance(links.LIFE)
    assert not await store.read(links.find, keys, "connect", token, OPERATOR)
