import gc
import weakref

from seedgate import collector


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_full_collection_waits_until_it_is_due_and_asked_for():
    usual = gc.get_threshold()
    with collector.full_collections_put_off() as catch_up:
        old = Cycle()
        gc.collect()
        old = weakref.ref(old)
        catch_up()
        assert old() and gc.get_threshold() == collector.THRESHOLDS
        for _ in range(collector.DUE_AFTER):
            gc.collect(1)
        assert old()
        catch_up()
        assert not old()
    assert gc.get_threshold() == usual
