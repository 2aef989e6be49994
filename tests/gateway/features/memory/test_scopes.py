from dataclasses import replace

import pytest

from channels.events import Place
from channels.failures import Unavailable
from gateway.features.memory import scopes
from gateway.storage.db.documents import ProactiveRun
from tests.gateway.features.search.support import process

PLACES = {
    "ana": "chat:user:1",
    "ana's topic": "chat:user:1/9",
    "ana elsewhere": "other:user:7",
    "ben": "chat:user:2",
    "room": "chat:-5",
    "thread": "chat:-5/3",
    "next room": "chat:-6",
    "tenant's room": "chat:-7",
    "tenant's thread": "chat:-5/4",
}
ANA = {"ana", "ana's topic", "ana elsewhere"}
TENANT = {"tenant's room", "tenant's thread"}


@pytest.mark.parametrize(
    ("scope", "said_in", "recalled_in"),
    [
        ("person", "ana", ANA),
        ("person", "thread", {"room", "thread"}),
        ("conversation", "ana", {"ana"}),
        ("conversation", "thread", {"thread"}),
        ("seed", "ana", ANA),
        ("seed", "room", PLACES.keys() - TENANT),
        ("seed", "tenant's room", TENANT),
    ],
)
async def test_a_memory_is_recalled_only_where_its_scope_reaches(site, scope, said_in, recalled_in):
    site.seed("sam", memory={"scope": scope})
    site.seed("neighbour", memory={"scope": "seed"})
    site.config["people"] = {"ana": ["chat:user:1", "other:user:7"]}
    site.config["tenants"] = {"acme": {"channels": ["chat:-7", "chat:-5/4"]}}
    async with process(site) as one:
        await one.keep("I leave in May", address=PLACES[said_in])
        assert {name for name, at in PLACES.items() if await one.recall("leave", address=at)} == recalled_in
        assert not await one.recall("leave", address=PLACES[said_in], seed="neighbour")


@pytest.mark.parametrize("scope", ["person", "seed"])
async def test_what_is_said_in_a_private_thread_stays_there(site, scope):
    site.seed("sam", memory={"scope": scope})
    async with process(site) as one:
        room = one.ctx("chat:-5")
        thread = replace(one.ctx("chat:-5/3"), place=Place("-5", "3", private=True))
        of_room, of_thread = [(await scopes.partition_for(ctx)).name(None, False) for ctx in (room, thread)]
        assert {of_room, of_thread} <= set(scopes.readable_partitions(thread, untrusted=False))
        assert of_thread not in scopes.readable_partitions(room, untrusted=True)


async def test_a_wider_scope_keeps_old_memories_where_they_were(site):
    site.seed("sam", memory=True)
    async with process(site) as one:
        await one.keep("I leave in May", address="chat:-5")
    site.seed("sam", memory={"scope": "seed"})
    async with process(site) as one:
        assert await one.recall("leave", address="chat:-5")
        assert not await one.recall("leave", address="chat:-6")


async def test_a_run_recalls_its_own_notes_and_only_what_all_its_destinations_may_hear(site):
    site.seed("sam", memory={"scope": "seed"})
    site.config["tenants"] = {"acme": {"channels": ["chat:-7"]}}
    near, far = (
        ProactiveRun(kind="schedule", name="digest", to=("chat:user:1", room)) for room in ("chat:-5", "chat:-7")
    )
    async with process(site) as one:
        await one.keep("private rye")
        await one.keep("common rye", address="chat:-6")
        await one.keep("digest rye", run=near)
        assert sorted(await one.recall("rye", run=near)) == ["common rye", "digest rye"]
        assert await one.recall("rye", run=far) == ["digest rye"]
        assert await one.recall("rye", address="chat:-5") == ["common rye"]


@pytest.mark.parametrize("private", ["from the start", "later", "perhaps"])
async def test_a_private_rooms_memories_stay_there_under_the_scope_seed(site, private):
    site.seed("sam", memory={"scope": "seed"})
    async with process(site) as one:
        is_public = one.runtime.adapters["chat"].is_public
        is_public.return_value = private == "later"
        is_public.side_effect = Unavailable("no answer") if private == "perhaps" else None
        await one.keep("I leave in May", address="chat:-5/3")
        is_public.return_value, is_public.side_effect = private != "later", None
        site.clock.advance(61)
        assert await one.recall("leave", address="chat:-5")
        assert not await one.recall("leave", address="chat:-6")
