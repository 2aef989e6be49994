import random

import pytest
import tenacity

from channels.backoff import backoff


def test_it_doubles_up_to_its_limit():
    assert [backoff(failures) for failures in (1, 2, 3, 6, 10_000)] == [1, 2, 4, 30, 30]


@pytest.mark.parametrize(("failures", "most"), [(1, 1), (3, 4), (10_000, 30)])
def test_jitter_spreads_waits_over_the_upper_half(monkeypatch, failures, most):
    monkeypatch.setattr("channels.backoff.wait_random_exponential", tenacity.wait_random_exponential)
    monkeypatch.setattr(random, "uniform", random.Random(0).uniform)
    waits = [backoff(failures) for _ in range(200)]
    assert most / 2 <= min(waits) < most * 0.55 and most * 0.95 < max(waits) <= most
