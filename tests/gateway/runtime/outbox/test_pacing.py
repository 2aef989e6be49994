from channels.contract import Rate
from gateway.runtime.outbox.rate_limit import MARGIN, RateLimiter


def sent_at(rate, *times):
    pacer = RateLimiter(rate)
    for time in times:
        pacer.note(time)
    return pacer


def test_a_burst_fits_until_the_window_is_full():
    assert sent_at(Rate(3, 10), 100, 101).free_at() == 0
    assert sent_at(Rate(3, 10), 100, 101, 102).free_at() == 100 + 10 * MARGIN


def test_drafts_alone_never_fill_the_window():
    pacer, now = RateLimiter(Rate(5, 5)), 100
    for _ in range(50):
        now = max(now, pacer.free_for_draft_at())
        pacer.note(now)
        assert pacer.free_at() <= now


def test_with_no_rate_nothing_waits():
    assert sent_at(None, 100, 100).free_for_draft_at() <= 100


def test_where_drafts_do_not_count_they_are_spaced_out_and_leave_the_whole_window():
    pacer = RateLimiter(Rate(1, 10, counts_drafts=False))
    pacer.note(100, edits_draft=True)
    assert (pacer.free_at(), pacer.free_for_draft_at()) == (0, 115)


def test_a_skipped_draft_takes_nothing_from_the_window():
    pacer = sent_at(Rate(2, 10), 100, 101)
    pacer.take_back()
    assert pacer.free_at() == 0
