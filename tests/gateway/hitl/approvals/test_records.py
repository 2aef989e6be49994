"""What a request leaves on its card and in the audit chain."""

import contextlib

import pytest

from gateway.core.people import OPERATOR, Actor
from gateway.hitl.approvals import records
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.decisions import decide
from gateway.hitl.approvals.edits import Proposal
from gateway.storage import project_data
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import AuditEntry, Kind, OutboundMessage
from tests.gateway.hitl.approvals.test_state_machine import DENIED_FROM, World
from tests.harness.shop import refund


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def project(world):
    return world.project(["ravi"], quorum=1, denies=True)


@pytest.fixture
def store(world, project):
    with contextlib.closing(project_data.in_memory(project, world.clock).store) as store:
        yield store


def ask(tx, project, arguments):
    request = CallRequest(requester=Actor(id="telegram:user:1", name="ana"), address="telegram:-1")
    about = {"tool": "refund", "arguments": arguments, "rationale": Rationale()}
    return records.open_approval(tx, project, Kind.CALL, "subject", "shop", request, "finance", about)


def test_a_name_that_the_model_made_up_is_as_inert_as_a_value(store, project):
    names = ["dry-run", "amount: 5\nWhy", "pay.example.org", "to\u202e", "to\u3164"]
    store.write_now(ask, project, dict.fromkeys(names, 1))
    card = store.read_now(lambda tx: tx.one(OutboundMessage)).content
    assert [(fact.name, fact.value) for fact in card.arguments] == [
        ("dry-run", "1"),
        ("Argument", '{"amount: 5\\nWhy": 1}'),
        ("Argument", '{"pay.example.org": 1}'),
        ("Argument", '{"to⟨U+202E⟩": 1}'),
        ("Argument", '{"to⟨U+3164⟩": 1}'),
    ]


def test_an_edit_that_the_guard_denies_is_on_record(store, project):
    approval = store.write_now(ask, project, {"order": 1, "amount": 10})
    edit = Proposal(refund, {"order": 1, "amount": DENIED_FROM}, None)
    refusal = store.write_now(decide, project, OPERATOR, Choice(Action.EDIT, approval.id), edit=edit)
    entry = store.read_now(lambda tx: tx.one(AuditEntry, action="vote.refused"))
    assert (entry.actor, entry.details["choice"], entry.details["why"]) == (OPERATOR.id, "edit", refusal.why)
    assert "says deny" in refusal.why
