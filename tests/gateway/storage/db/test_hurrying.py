import asyncio
import sys

import pytest

from gateway.storage.db.hurrying import SHORT_WAIT, hurrying, hurrying_after


def test_the_wait_is_short_until_the_last_caller_leaves_in_whatever_order():
    usual, first, second = sys.getswitchinterval(), hurrying(), hurrying()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert sys.getswitchinterval() == pytest.approx(SHORT_WAIT, abs=1e-5)
    assert sys.getswitchinterval() == usual


@pytest.mark.parametrize(("seconds", "hurries"), [(0, True), (3600, False)])
async def test_it_can_be_put_off_until_the_caller_is_late(seconds, hurries):
    usual = sys.getswitchinterval()
    with hurrying_after(seconds):
        for _ in range(2):
            await asyncio.sleep(0)
        assert (sys.getswitchinterval() < usual) == hurries
    assert sys.getswitchinterval() == usual
