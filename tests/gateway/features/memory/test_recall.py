"""What a turn is shown unasked."""

import pytest

from gateway.core.people import OPERATOR
from gateway.features.memory import recall, recording
from gateway.features.memory.tables import MemoryRow
from gateway.features.search.timeline import LEAST_LINES, SESSION_GAP
from tests.gateway.features.search.support import process

ASKED, ANSWER = "Ben asked about Odile's sabbatical", "She answered: Tromso, by ferry"


@pytest.fixture(autouse=True)
def sam(site):
    site.seed("sam", memory=True)


async def shown(one, query, **where):
    return [hit.row.text for hit in await recall.within_budget(one.ctx(**where), query)]


async def test_the_budget_is_filled_and_a_memory_too_long_for_it_keeps_no_other_out(site):
    site.seed("sam", memory={"budget": 200})
    async with process(site) as one:
        await one.keep("rye " * 60, *(f"rye loaf number {n}" for n in range(10)))
        texts = await shown(one, "rye")
    assert len(texts) == 200 // len('2026-01-01 "rye loaf number 0"\n') and texts == sorted(texts)


@pytest.mark.parametrize("embeddings", ["off", "auto"])
async def test_a_match_brings_its_neighbours_in_order_and_without_one_nothing_is_shown(site, embeddings):
    site.config["embeddings"] = embeddings
    async with process(site) as one:
        await one.keep("far", "three", "two", "one", ASKED, ANSWER)
        assert await shown(one, "sabbatical") == ["three", "two", "one", ASKED, ANSWER]
        assert await shown(one, "zeppelin yesterday") == []
        assert await one.recall("sabbatical") == [ASKED]


async def test_no_neighbour_is_untrusted_forgotten_from_another_room_or_from_after_a_silence(site):
    site.seed("sam", memory={"scope": "seed"})
    async with process(site) as one:
        await one.keep(ASKED, "regretted", address="chat:-5")
        await one.keep("planted", address="chat:-5", untrusted=True)
        await one.keep("private", address="chat:user:1")
        await one.keep("next door", address="chat:-6")
        await one.keep(ANSWER, address="chat:-5/3")
        site.clock.advance(SESSION_GAP + 1)
        await one.keep("much later", address="chat:-5")
        assert await shown(one, "sabbatical", address="chat:-5") == [ASKED, "regretted", ANSWER]

        await one.runtime.store.write(recording.forget, OPERATOR, "sam", one.rows(MemoryRow, text="regretted")[0].id)
        assert await shown(one, "sabbatical", address="chat:-6") == [ASKED, ANSWER]

        one.runtime.adapters["chat"].is_public.return_value = False
        site.clock.advance(61)
        assert await shown(one, "sabbatical", address="chat:-6") == []


async def test_a_date_in_the_question_prefers_that_days_memory(site):
    async with process(site) as one:
        await one.keep("The delivery was flour")
        day = recall.day_of(one.ctx(), one.rows(MemoryRow)[0])
        site.clock.advance(30 * 24 * 3600)
        await one.keep("The delivery was sugar")
        assert await one.recall("delivery", count=1) == ["The delivery was sugar"]
        assert await one.recall(f"delivery on {day}", count=1) == ["The delivery was flour"]


async def test_a_question_about_a_speaker_prefers_what_they_said_to_what_was_said_to_them(site):
    site.config["embeddings"] = "auto"
    async with process(site) as one:
        await one.keep(*(f"Ana: hello {n}" for n in range(LEAST_LINES)), "Ana: my hat is red", "Ben: my hat, Ana")
        assert await one.recall("Ana's hat", count=1) == ["Ana: my hat is red"]
    assert site.model.embedded[-1] == "someone's hat"
