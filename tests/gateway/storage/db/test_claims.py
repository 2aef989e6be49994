import pytest

from gateway.storage.db.tables import TurnRow, TurnStatus
from gateway.storage.queue import leases, turns
from gateway.storage.queue.leases import LEASE, Lease, LostClaim
from tests.gateway.storage.db.support import enqueue


@pytest.fixture
async def rivals(store, clock):
    both = Lease(store, clock, serves=True), Lease(store, clock, serves=True)
    for lease in both:
        await lease.renew()
    return both


async def test_a_live_process_keeps_its_turn_and_the_next_one_waits(store, clock, rivals):
    first, second = rivals
    await store.write(enqueue, "one")
    await store.write(enqueue, "two")
    claim = await store.write(turns.claim, "talk", first.process)
    for _ in range(3):
        clock.advance(LEASE - 1)
        await first.renew()
        assert await store.write(turns.claim, "talk", second.process) is None
    await store.write(turns.save, claim, status=TurnStatus.ENDED)
    assert (await store.write(turns.claim, "talk", second.process)).row.id == "two"


async def test_a_turn_is_taken_over_when_its_lease_lapses_and_the_old_claim_writes_nothing(store, clock, rivals):
    first, second = rivals
    await store.write(enqueue, "one")
    old = await store.write(turns.claim, "talk", first.process)
    clock.advance(LEASE)
    assert not first.held
    await second.renew()
    new = await store.write(turns.claim, "talk", second.process)
    assert (new.row.id, new.epoch, new.interruptions) == ("one", old.epoch + 1, 1)

    await first.renew()  # it wakes from its pause
    with pytest.raises(LostClaim):
        await store.write(turns.save, old, status=TurnStatus.ENDED)
    row = await store.read(lambda tx: tx.one(TurnRow, id="one"))
    assert (row.status, row.owner) == (TurnStatus.RUNNING, second.process)


async def test_an_account_has_one_owner_until_its_lease_lapses(store, clock, rivals):
    first, second = rivals
    assert await store.write(leases.claim_account, "slack", first.process)
    assert not await store.write(leases.claim_account, "slack", second.process)
    clock.advance(LEASE)
    await second.renew()
    assert await store.write(leases.claim_account, "slack", second.process)

    await first.renew()
    assert not await store.write(leases.claim_account, "slack", first.process)
    with pytest.raises(LostClaim):
        await store.write(leases.hold_account, "slack", first.process)


async def test_a_released_lease_frees_its_claims_at_once(store, rivals):
    first, second = rivals
    await store.write(leases.claim_account, "slack", first.process)
    await first.release()
    assert await store.write(leases.claim_account, "slack", second.process)
