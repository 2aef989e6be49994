import sys

import pytest

from gateway.store.hurrying import SHORT_WAIT, hurrying


def test_the_wait_is_short_until_the_last_caller_leaves_in_whatever_order():
    usual, first, second = sys.getswitchinterval(), hurrying(), hurrying()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert sys.getswitchinterval() == pytest.approx(SHORT_WAIT, abs=1e-5)
    assert sys.getswitchinterval() == usual
