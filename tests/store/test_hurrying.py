import sys
import time

import pytest

from gateway.store.hurrying import SHORT_WAIT, hurrying


@pytest.mark.parametrize(("waited", "hurries"), [(-3600, False), (3600, True)])
def test_only_a_late_batch_shortens_the_wait_and_only_while_it_runs(waited, hurries):
    usual = sys.getswitchinterval()
    with hurrying(time.monotonic() - waited) as hurry_if_late:
        hurry_if_late()
        hurry_if_late()
        assert sys.getswitchinterval() == pytest.approx(SHORT_WAIT if hurries else usual, abs=1e-5)
    assert sys.getswitchinterval() == usual
