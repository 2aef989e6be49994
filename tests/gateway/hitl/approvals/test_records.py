"""What a request leaves on its card and in the audit chain."""

import contextlib
import dataclasses

import pytest

from gateway.app.sdk.hitl_callback import request_of
from gateway.core.people import OPERATOR, Actor
from gateway.hitl.approvals import records
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.decisions import Refusal, decide
from gateway.hitl.approvals.edits import Proposal
from gateway.hitl.approvals.kinds import KINDS, card_of
from gateway.hitl.approvals.kinds.base import RequestKind, Transition
from gateway.storage import project_data
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, AuditEntry, Kind, OutboundMessage, Status
from seedgate.cli.approvals import _summary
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
        ("Argument", '"amount: 5\\nWhy": 1'),
        ("Argument", "pay.example.org: 1"),
        ("Argument", '"to⟨U+202E⟩": 1'),
        ("Argument", "to⟨U+3164⟩: 1"),
    ]


def test_an_edit_that_the_guard_denies_is_on_record(store, project):
    approval = store.write_now(ask, project, {"order": 1, "amount": 10})
    edit = Proposal(refund, {"order": 1, "amount": DENIED_FROM}, None)
    refusal = store.write_now(decide, project, OPERATOR, Choice(Action.EDIT, approval.id), edit=edit)
    entry = store.read_now(lambda tx: tx.one(AuditEntry, action="vote.refused"))
    assert (entry.actor, entry.details["choice"], entry.details["why"]) == (OPERATOR.id, "edit", refusal.why)
    assert "This action is not allowed" in refusal.why


class Question(RequestKind):
    title = "{seed} has a question"

    def approvers(self, tx, project, approval):
        return dataclasses.replace(super().approvers(tx, project, approval), approvers=frozenset([approval.person]))

    def buttons(self, project, approval, approvers):
        return {f"option{number}": label for number, label in enumerate(approval.arguments["options"])}

    def decide(self, tx, approval, approvers, actor, action):
        return Transition(Status.APPROVED, {"note": self.buttons(None, approval, approvers)[action]})


def test_a_new_kind_brings_its_own_buttons_deciders_and_ending(store, project, monkeypatch):
    monkeypatch.setitem(KINDS, "question", Question())
    ana = Actor(id="telegram:user:1", name="ana")
    request, about = CallRequest(requester=ana, address="telegram:-1"), {"arguments": {"options": ["Red", "Blue"]}}
    asked = store.write_now(
        records.open_approval, project, "question", "q", "shop", request, "finance", about | {"rationale": Rationale()}
    )
    blue = Choice.parse(store.read_now(card_of, project, asked).buttons[1].value)
    assert isinstance(store.write_now(decide, project, OPERATOR, blue), Refusal)
    assert isinstance(store.write_now(decide, project, ana, blue._replace(action=Action.APPROVE)), Refusal)
    answered = store.write_now(decide, project, ana, blue)
    assert (answered.status, answered.note) == (Status.APPROVED, "Blue")
    assert not store.read_now(card_of, project, answered).buttons


def test_every_stored_kind_has_its_object():
    assert set(KINDS) == set(Kind)


def test_a_program_and_a_script_get_the_warning_of_a_repeat(store, project):
    approval = store.write_now(ask, project, {"order": 1})
    warned = store.write_now(
        lambda tx: (tx.update(Approval, {"id": approval.id}, rationale=Rationale(repeats="Again")), tx.one(Approval))
    )[1]
    assert request_of(project, warned).repeats == _summary(project, warned)["repeats"] == "Again"
