import pytest

from gateway.core.people import OPERATOR
from gateway.features.forge.lifecycle import tools_in_use
from gateway.features.forge.tables import ForgedTool
from gateway.features.proactive.posting.tables import Observation
from gateway.ops.privacy import erasure
from gateway.ops.privacy.retention import RetentionJob
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Approval, Kind, Status

ANA = Subject("ana", ("chat:user:1",))
TOOLS = {
    "session": {"conversation": "shop chat:1"},
    "agent": {},
    "demoted": {"active": False},
    "shared": {"conversation": "shop chat:1", "share": "card"},
}


def fill(tx):
    common = {"seed": "shop", "person": ANA.ids[0], "created_at": tx.now}
    code = {"mode": "sandbox", "code": "function execute() { return {} }", "allowlist": []}
    for name, columns in TOOLS.items():
        definition = {"name": name, "description": "Does nothing.", "implementation": code}
        tx.insert(
            ForgedTool, id=name, name=name, origin="forged", definition=definition, verdicts=[], **common, **columns
        )
    card = {"request": CallRequest(requester=OPERATOR, address="web:shop"), "rationale": Rationale(), "reviewers": ""}
    decided = {"kind": Kind.SHARE, "status": Status.APPROVED, "subject": "shared", "conversation": "shop web:shop"}
    tx.insert(Approval, id="card", arguments={}, **common, **card, **decided)
    tip = {"event": "e", "kind": "tip", "urge": 1, "outcome": "drafting", "turn": "t"}
    tx.insert(Observation, seed="shop", person=ANA.ids[0], at=tx.now, **tip)


@pytest.fixture
async def store(site):
    site.clock.timeouts.retention_poll = 1e9
    site.config["retention"] = "1d"
    site.seed("shop")
    await site.start()
    await site.runtime.store.write(fill)
    return site.runtime.store


async def test_erasure_leaves_the_tools_that_a_seed_relies_on_and_disowns_a_tip(site, store):
    await erasure.erase(store, site.clock, site.runtime.project, ANA)
    assert set(await store.read(tools_in_use, ANA)) == {"agent", "shared"}
    assert [row.status for row in site.rows(Approval)] == [Status.APPROVED]
    assert [(row.person, row.outcome) for row in site.rows(Observation)] == [(None, "discarded")]


async def test_retention_takes_an_idle_session_tool_and_keeps_a_share(site, store):
    await site.advance(2 * 86400)
    await RetentionJob(site.runtime).check()
    assert {row.id for row in site.rows(ForgedTool)} == {"agent", "demoted", "shared"}
    assert [row.status for row in site.rows(Approval)] == [Status.APPROVED]
