import asyncio

import pytest
from aiohttp import web

from gateway.features.proactive.posting import fetching, poll_state
from gateway.features.proactive.posting.entries import Entry
from gateway.features.proactive.posting.tables import PollState
from gateway.ops.restore.open_work import cancel_open_work
from gateway.storage.queue import pauses
from tests.gateway.features.proactive.posting.newsroom import STORIES, rss


async def test_only_new_items_are_posted_and_only_once(news, site):
    await news.open(feeds=[news.feed(), news.feed("/mirror")], prompt="Write like a town crier.")
    news.web.serve("/mirror", rss())
    await news.start()
    assert not site.model.requests

    news.web.serve("/mirror", rss("wonderful"))
    await news.publish("wonderful")
    (request,) = site.model.requests
    assert news.web.url("/news/wonderful") in request.transcript
    assert "town crier" in request.notes

    await news.publish()
    await site.restart()
    await news.publish("wonderful")
    assert news.posts == [STORIES[0]]
    assert news.outcomes() == ["posted"]


async def test_requests_are_conditional(news):
    await news.open(feeds=news.feed())
    stamp = "Mon, 01 Mar 2027 09:00:00 GMT"
    news.web.serve("/feed", rss("old"), **{"ETag": '"v1"', "Last-Modified": stamp})
    await news.start()
    news.web.serve("/feed", status=304)
    for _ in range(2):
        await news.wait()
        assert [news.web.seen[-1].headers[name] for name in ("If-None-Match", "If-Modified-Since")] == ['"v1"', stamp]
    assert len(news.web.seen) == 3
    assert not news.desk.reviews.replies


@pytest.mark.parametrize(
    ("answer", "cause"),
    [({"status": 500}, "HTTP 500"), ({"body": "<html>"}, "not RSS"), ({"body": "x" * 2000}, "larger than 1,000")],
)
async def test_a_broken_feed_is_reported_once_and_retried_less_often(news, site, monkeypatch, answer, cause):
    monkeypatch.setattr(fetching, "MOST_BYTES", 1000)
    await news.open(feeds=news.feed("/feed?token=hush"))
    news.web.serve("/feed", **answer)
    await news.start()
    polls = []
    for _ in range(6):
        await news.wait()
        polls.append(len(news.web.seen))
    assert polls == [1, 2, 2, 2, 2, 3]
    (alert,) = news.desk.reviews.replies
    assert cause in alert.text
    assert "hush" not in alert.text
    assert site.cli("posts", "feeds")[0]["failures"] == 3

    news.web.serve("/feed", rss("backlog"))
    await news.wait(8 * 60)
    assert site.cli("posts", "feeds")[0]["error"] is None
    assert not news.posts


@pytest.mark.parametrize("asked", ["3600", "Mon, 01 Mar 2027 10:00:00 GMT"])
async def test_a_feed_that_asks_for_a_pause_gets_it(news, asked):
    await news.open(feeds=news.feed())
    news.web.serve("/feed", status=429, **{"Retry-After": asked, "Date": "Mon, 01 Mar 2027 09:00:00 GMT"})
    await news.start()
    await news.wait(59 * 60)
    assert len(news.web.seen) == 1
    await news.wait(2 * 60)
    assert len(news.web.seen) == 2


async def test_a_slow_feed_holds_up_no_other(news, site):
    await news.open(feeds=[news.feed("/slow"), news.feed()])
    news.web.serve("/slow", rss())
    await news.start()
    released = asyncio.Event()

    async def slow(request):
        await released.wait()
        return web.Response(status=304)

    news.web.routes["/slow"] = slow
    news.web.serve("/feed", rss("ferry"))
    await site.advance(60)
    await news.desk.room.expect(STORIES[0])
    released.set()


async def test_every_new_item_of_a_large_poll_is_observed_once(news, site):
    await news.open(feeds=news.feed())
    await news.start()
    await site.runtime.store.write(pauses.pause, "shop", "operator")  # so that none is drafted
    titles = [f"story{number}" for number in range(2 * poll_state.ITEMS_AT_ONCE + 3)]
    await news.publish(*titles)
    assert len(news.outcomes()) == len(titles)
    await news.publish("one more", *titles)
    assert len(news.outcomes()) == len(titles) + 1


async def test_a_poll_is_stored_only_by_the_last_process_that_claimed_it(news, site):
    await news.open(feeds=news.feed())
    await news.start()
    runtime, (row,) = site.runtime, site.rows(PollState)
    key, fetched = (row.seed, row.key), fetching.Fetched(None, None, "digest", [Entry("", "ferry", "", "")])

    def contend(tx):
        assert poll_state.claim(tx, key, "other") is None  # it is not due
        tx.update(PollState, {"key": row.key}, due_at=tx.now)
        stale = poll_state.claim(tx, key, "dead")
        fresh = poll_state.claim(tx, key, runtime.lease.process)
        assert poll_state.claim(tx, key, "other") is None
        poll_state.store_poll(tx, runtime.project, stale, fetched, "feed")
        assert tx.one(PollState, key=row.key).digest == row.digest
        poll_state.store_poll(tx, runtime.project, fresh, fetched, "feed")

    await runtime.store.write(contend)
    await site.settle()
    assert news.posts == [STORIES[0]]


async def test_a_feed_is_polled_again_once_a_clock_that_was_ahead_is_corrected(news, site):
    await news.open(feeds=news.feed(), quarantine="1m", max_per_hour=1)
    site.clock.jump(30 * 86400)
    await news.start()
    site.clock.jump(-30 * 86400)
    await site.service.clock_watcher.check()
    await news.wait(0)
    await news.publish("ferry")
    assert news.posts == [STORIES[0]]


async def test_after_a_restore_a_feed_is_only_noted(news, site):
    await news.open(feeds=news.feed())
    await news.start()
    await site.runtime.store.write(cancel_open_work, site.runtime.project, "earlier")
    news.web.serve("/feed", rss("ferry"))
    await site.restart()
    await news.wait()
    assert site.rows(PollState)[0].seen
    assert news.outcomes() == []


async def test_a_feed_outside_the_topics_or_removed_is_not_polled(news, site):
    await news.open(feeds=[news.feed(), news.feed("/sport", category="sport")])
    await news.start()
    del news.desk.seed["posting"]
    await site.reload()
    await news.wait()
    assert [seen.path for seen in news.web.seen] == ["/feed"]
    assert not site.rows(PollState)
