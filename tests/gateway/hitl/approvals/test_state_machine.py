"""Whatever the order of clicks, edits, expiry, reloads and crashes: no call runs without a quorum, and none twice.

The machine drives the real transactions. Its oracle knows only what people could see: the cards, and their own clicks.
"""

import json
from collections import Counter, defaultdict

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from channels.content import Asked
from channels.events import Place
from gateway.agent.loop.turn import Deferred, Item, Turn
from gateway.core.people import Actor
from gateway.core.tool.execution import Result
from gateway.features.registry import load
from gateway.hitl.approvals import deadlines
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.decisions import Refusal, decide
from gateway.hitl.approvals.edits import Proposal
from gateway.pipeline.turns import endings
from gateway.pipeline.turns.calls import Allowed, Calls
from gateway.storage import project_data
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import Approval, CallRow, Conversation, OutboundMessage, TurnRow
from gateway.storage.db.transaction import new_id
from gateway.storage.queue import turns
from tests.harness import ManualClock
from tests.harness.shop import refund

PEOPLE = {"ana": [1], "ravi": [2, 3], "rosa": [4], "raj": [5]}  # ravi has two ids
IDS = {f"telegram:user:{number}": name for name, numbers in PEOPLE.items() for number in numbers}
CONVERSATION, TIMEOUT, DENIED_FROM = "shop telegram:-1", 100, 90

actors = st.sampled_from([Actor(id=id, name=name) for id, name in reversed(IDS.items())])
amounts = st.sampled_from([20, 10, 90])
policies = st.fixed_dictionaries(
    {
        "approvers": st.sets(st.sampled_from(["ravi", "rosa", "raj"]), min_size=2).map(sorted),
        "quorum": st.sampled_from([1, 2]),
        "denies": st.booleans(),
    }
)
crashes = st.sampled_from([False, False, False, True])


class World:
    """What the runs share, since making it costs more than a run does."""

    def __init__(self, folder):
        self.folder, self.clock, self.projects, self.seen = folder, ManualClock(), {}, Counter()

    def project(self, approvers, quorum, denies):
        if (key := (*approvers, quorum, denies)) not in self.projects:
            group = {"channels": "telegram:-2", "timeout": TIMEOUT, "approvers": approvers, "quorum": quorum}
            rules = [{"tool": "refund", "when": {"amount": {"gte": DENIED_FROM}}, "tier": "deny"}] * denies
            config = {
                "seeds": "shop.yaml",
                "accounts": {"telegram": {"token": "1234:a-token-for-the-test"}},
                "people": {name: [id for id in IDS if IDS[id] == name] for name in PEOPLE},
                "reviewers": {"finance": group},
                "tools": {"modules": "tests.harness.shop"},
            }
            (self.folder / "gateway.yaml").write_text(json.dumps(config))
            (self.folder / "shop.yaml").write_text(
                json.dumps({"instructions": "Hi", "tools": "refund", "rules": rules})
            )
            self.projects[key] = load(self.folder / "gateway.yaml")
        return self.projects[key]


def start_afresh(tx):
    for table in (Approval, CallRow, Conversation, OutboundMessage, TurnRow):
        tx.delete(table)
    where = {"seed": "shop", "account": "telegram", "place": Place("-1"), "first_sent_at": 0, "last_sent_at": 0}
    tx.insert(Conversation, id=CONVERSATION, **where)


class Approvals(RuleBasedStateMachine):
    def __init__(self, world, store):
        super().__init__()
        self.world, self.store, self.process = world, store, new_id()
        self.cards = []  # every card ever shown: (choice, arguments)
        self.approved_by = defaultdict(set)  # (approval, revision) -> names
        self.requesters = defaultdict(set)
        self.ended, self.ran = set(), set()
        store.write_now(start_afresh)

    @initialize(policy=policies, requester=actors)
    def start(self, policy, requester):
        self.reload(policy)
        self.ask(requester, 10)

    @rule(policy=policies)
    def reload(self, policy):
        self.policy, self.project = policy, self.world.project(**policy)

    @rule(requester=actors, amount=amounts)
    def ask(self, requester, amount):
        call = {"id": "1", "function": {"name": "refund", "arguments": json.dumps({"order": 1, "amount": amount})}}
        items = (Item(message={"role": "assistant", "tool_calls": [call]}),)
        turn = Turn(id=new_id(), seed="shop", requester=requester, address="telegram:-1", request="", items=items)
        self.store.write_now(turns.enqueue, CONVERSATION, turn, Origin(asked=Asked(message="1", user="1")))
        self.work(crash=False)

    @rule(crash=crashes)
    def work(self, crash):
        """Run the queued turns, as the tool executor does. After a crash, another process carries on."""
        while claim := self.store.write_now(turns.claim, CONVERSATION, self.process, True):
            turn = claim.row.turn
            calls, call = Calls(self.project, claim, turn), turn.next_call
            proposal = Proposal(refund, refund.signature.validate(json.loads(call.arguments)), None)
            step = self.store.write_now(calls.admit, call, proposal, {})
            self.look_at_cards()
            if isinstance(step, Allowed):
                self.check_run(call, step)
            if crash:
                self.process = new_id()
                return
            if isinstance(step, Deferred):
                self.requesters[step.approval].add(IDS[turn.requester.id])
                self.store.write_now(endings.wait, self.project, claim, turn.replace(deferred=step), step.approval)
                continue
            result = self.store.write_now(calls.finish, call, Result("ok")) if isinstance(step, Allowed) else step
            self.store.write_now(endings.fail, self.project, claim, "end", "end", turn.add_result(call, result))

    @rule(
        clickers=st.lists(actors, min_size=1, max_size=4),
        age=st.sampled_from([0, 0, 0, 1, 2]),
        action=st.sampled_from([Action.APPROVE] * 5 + [Action.DENY]),
        then_work=st.booleans(),
    )
    def click(self, clickers, age, action, then_work):
        choice, _ = self.cards[-1 - age % len(self.cards)]
        for actor in clickers:
            outcome = self.store.write_now(decide, self.project, actor, choice._replace(action=action))
            if action is Action.APPROVE:
                self.approved_by[choice.approval, choice.revision].add(IDS[actor.id])
            elif not isinstance(outcome, Refusal):
                self.ended.add(choice.approval)
        if then_work:
            self.work(crash=False)

    @rule(actor=actors, amount=amounts, clickers=st.lists(actors, max_size=3), age=st.sampled_from([0, 0, 1]))
    def edit(self, actor, amount, clickers, age):
        """Those who then approve may be looking at the new card, or still at the old one."""
        choice, edit = self.cards[-1][0]._replace(action=Action.EDIT), {"order": 1, "amount": float(amount)}
        outcome = self.store.write_now(decide, self.project, actor, choice, edit=Proposal(refund, edit, None))
        if not isinstance(outcome, Refusal):
            self.requesters[choice.approval].add(IDS[actor.id])
            self.look_at_cards()
            self.click(clickers, age, Action.APPROVE, then_work=True)

    @rule(sweep=st.booleans())
    def let_time_pass(self, sweep):
        self.world.clock.advance(TIMEOUT + 1)
        waiting = self.store.read_now(lambda tx: tx.find(OutboundMessage, account="telegram", chat="-2"))
        self.ended |= {choice_on(post).approval for post in waiting if choice_on(post)}
        for id in self.store.read_now(deadlines.due) if sweep else ():
            self.store.write_now(deadlines.bring_up_to_date, self.project, id)

    def look_at_cards(self):
        for post in self.store.read_now(lambda tx: tx.find(OutboundMessage, "id", account="telegram", chat="-2")):
            shown = {fact.name: json.loads(fact.value) for fact in post.content.arguments}
            if (choice := choice_on(post)) and (choice, shown) not in self.cards:
                self.cards.append((choice, shown))

    def check_run(self, call, go):
        approval = self.store.read_now(lambda tx: tx.one(CallRow, id=call.id)).approval
        assert approval, "it ran with no card"
        assert approval not in self.ran, "it ran twice"
        assert approval not in self.ended, "it ran after a denial or its expiry"
        self.ran.add(approval)

        choice, shown = max(
            (card for card in self.cards if card[0].approval == approval), key=lambda card: card[0].revision
        )
        assert go.arguments == shown, "it ran with other arguments than its last card showed"
        assert not (self.policy["denies"] and go.arguments["amount"] >= DENIED_FROM), "it ran against a rule"
        voters = self.approved_by[approval, choice.revision] & set(self.policy["approvers"])
        if self.policy["quorum"] > 1:
            voters -= self.requesters[approval]
        assert len(voters) >= self.policy["quorum"], "it ran without a quorum"
        self.world.seen.update([f"quorum {self.policy['quorum']}", *["edited"] * (choice.revision > 1)])


def choice_on(post):
    """Of a card that asks to run a call, and can still be answered."""
    buttons = post.content.buttons
    return Choice.parse(buttons[0].value) if buttons and buttons[0].label == "Approve" else None


@pytest.mark.slow
def test_no_call_runs_without_a_quorum_for_its_arguments_and_none_runs_twice(tmp_path):
    world = World(tmp_path)
    with project_data.opened(world.project(["ravi"], 1, False), world.clock, writes=True) as data:
        limits = settings(max_examples=80, stateful_step_count=25)
        run_state_machine_as_test(lambda: Approvals(world, data.store), settings=limits)
    assert world.seen.keys() >= {"quorum 1", "quorum 2", "edited"}, "the machine never got far enough to tell"
