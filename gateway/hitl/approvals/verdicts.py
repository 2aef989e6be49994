"""Gathers the stored facts about a call, and asks the guard. Live calls, edits and `explain` all come through here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlmodel import col

from gateway.config.project import Project, Seed
from gateway.core.addresses import Address
from gateway.core.places import conversation_id, covering, place_of
from gateway.core.tool.binding import differing
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals.approvers import group
from gateway.hitl.approvals.recorded_facts import RecordedFacts
from gateway.security.guard.decision import Facts, Policy, Verdict, decide, equivalent_calls, task_tools
from gateway.security.guard.reasons import Reason
from gateway.security.guard.rules import Tier
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, Conversation, Flag, Grant, Kind, RuleUse, Status
from gateway.storage.db.transaction import Tx


def judge(tx: Tx, project: Project, seed_id: str, tool: Tool, arguments: Arguments, request: CallRequest) -> Verdict:
    return judge_with_facts(tx, project, seed_id, tool, arguments, request)[0]


def judge_with_facts(
    tx: Tx,
    project: Project,
    seed_id: str,
    tool: Tool,
    arguments: Arguments,
    request: CallRequest,
    task_grants: Sequence[Approval] = (),
) -> tuple[Verdict, RecordedFacts]:
    """`task_grants` count only for a call that nobody has been asked about yet."""
    if not (seed := project.seeds.get(seed_id)):
        removed = Reason("The seed has been removed.", "The assistant has been removed.")
        return Verdict(Tier.DENY, (removed,), reviewers=""), RecordedFacts(places=())
    address, conversation = Address.parse(request.address), conversation_id(seed.id, request.address)
    known = tx.get(Conversation, id=conversation)
    places = covering(address.account, known.place if known else place_of(address))
    policy = project.policy(seed, places)
    unsettled = tx.get(Approval, status=Status.PENDING, conversation=conversation, kind=Kind.OUTCOME, tool=tool.name)
    facts = Facts(
        requester=project.people.aliases(request.requester),
        unknown_roles=request.requester.unknown_roles,
        speakers=frozenset(map(project.people.aliases, request.speakers)),
        untrusted=request.untrusted,
        given_address=request.given_address,
        suspicious=request.suspicious,
        flagged=any(tx.get(Flag, seed=seed.id, tool=each.name) for each, _ in equivalent_calls(tool, arguments)),
        unsettled=unsettled is not None,
        uses=_uses(tx, project, seed, policy, tool, request),
        grants=_grants(tx, project, conversation, tool, request),
        task_grants={each.reviewers: each.id for each in task_grants if tool.name in each.rationale.task_tools},
        typed=(request.typed, seed.settings.instructions),
    )
    verdict = decide(tool, arguments, policy, facts)
    recorded = RecordedFacts.of(facts, places, request, tool, arguments)
    # An edit or a reload can come between the filling in of an argument and the call.
    context = project.tool_context(seed.id, request.requester, request.address, places)
    if name := differing(bound := seed.settings.bind.get(tool.name, {}), arguments, context):
        fixed = f"{name} has to be the {bound[name]}"
        unbound = Reason(f"By the seed's `bind`, {fixed}.", f"The value of {fixed}, and cannot be changed.")
        return Verdict(Tier.DENY, (unbound,), verdict.reviewers), recorded
    if not (verdict.coverable and group(tx, project, verdict.reviewers).grants_tasks):
        return verdict, recorded
    flagged = {flag.tool for flag in tx.find(Flag, seed=seed.id)}
    tools = (each for each in {**seed.tools, tool.name: tool}.values() if each.name not in flagged)
    return replace(verdict, task_tools=task_tools(tools, policy, facts, verdict.reviewers)), recorded


def rationale_of(verdict: Verdict, tool: Tool, preview: str | None) -> Rationale:
    return Rationale(
        reasons=verdict.reasons,
        plain=verdict.plain,
        preview=preview,
        destructive=tool.destructive,
        definition=tool.fingerprint,
        rule=verdict.rule,
        quorum=verdict.quorum,
        grantable=verdict.grantable,
        task_tools=verdict.task_tools,
        covered_by=verdict.covered_by,
        composite=tool.composite,
        personal=tool.personal is not None,
    )


def count_use(tx: Tx, seed: str, person: str, verdict: Verdict) -> None:
    for rule in verdict.counted:
        tx.insert(RuleUse, seed=seed, rule=rule, person=person, at=tx.now)


def limits_of(policy: Policy, tool: Tool) -> dict[str, float]:
    """The period of each rule that limits the tool, by the rule's key."""
    return {
        rules.key(rule): rule.limit.seconds
        for rules in (policy.gateway, policy.seed, policy.tenant)
        for rule in rules.rules
        if rule.limit and (rule.covers(tool) or (tool.stands_for and rule.covers(tool.stands_for[0])))
    }


def _uses(tx: Tx, project: Project, seed: Seed, policy: Policy, tool: Tool, request: CallRequest) -> dict[str, int]:
    def count(rule: str, seconds: float) -> int:
        theirs = col(RuleUse.person).in_(project.people.aliases(request.requester))
        return tx.count(RuleUse, RuleUse.seed == seed.id, RuleUse.rule == rule, theirs, RuleUse.at > tx.now - seconds)

    return {rule: count(rule, seconds) for rule, seconds in limits_of(policy, tool).items()}


def _grants(
    tx: Tx, project: Project, conversation: str, tool: Tool, request: CallRequest
) -> frozenset[tuple[str, str]]:
    """A grant ends early if its group stops giving them, or whoever gave it is no longer an approver."""
    people = project.people
    holders: dict[tuple[str, str], set[str]] = defaultdict(set)
    for grant in tx.find(Grant, conversation=conversation, tool=tool.name):
        givers = group(tx, project, grant.reviewers)
        groups = [givers, *([group(tx, project, givers.escalate.to)] if givers.escalate else ())]
        approvers = [person for each in groups for person in (*each.people, *[grant.person] * each.asks_requester)]
        stands = people.is_among(grant.granted_by, (*project.admins, *approvers))
        if grant.expires_at > tx.now and givers.grant_seconds and givers.quorum == 1 and stands:
            holders[grant.rule, grant.reviewers].add(people.key(grant.person))
    everyone = {people.key(actor.id) for actor in (request.requester, *request.speakers)}
    return frozenset(key for key, held in holders.items() if everyone <= held)
