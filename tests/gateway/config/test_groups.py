"""`grants`, `requester` and `here` in a group of reviewers."""

import pytest

from tests.gateway.config.support import GATEWAY, SEED


def gateway(keys):
    return GATEWAY.replace("    approvers: [ana, ravi]\n", "".join(f"    {key}\n" for key in keys.split("; ")))


@pytest.mark.parametrize(
    ("written", "read"),
    [("Task", (True, None)), ("[task, 1h]", (True, 3600)), ("90", (False, 90)), ("off", (False, None))],
)
def test_grants(files, written, read):
    group = files.load(gateway=gateway(f"approvers: ana; grants: {written}")).settings.reviewers["desk"]
    assert (group.grants_tasks, group.grant_seconds) == read


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ("approvers: ana; grants: tasks", "Or write `task`"),
        ("approvers: ana; grants: [1h, 2h]", "Keep one"),
        ("approvers: [Requester, ana, ravi]; quorum: 2", "cannot go with `requester`"),
        ("approvers: requester; self_approval: false", "could never approve"),
    ],
)
def test_a_faulty_group_is_one_fault(files, keys, advice):
    assert advice in files.fault(gateway=gateway(keys))


def test_a_rules_quorum_and_a_person_of_that_name_cannot_go_with_requester(files):
    asker = gateway("approvers: requester")
    assert "cannot go with" in files.fault(gateway=asker, seed=f"{SEED}rules: {{tier: 3, quorum: 2}}\n")
    assert "other than" in files.fault(gateway=asker.replace("  ravi:", "  requester:"), seed=SEED)


@pytest.mark.parametrize(("allow", "warns"), [("everyone", True), ("ana", False)])
def test_check_warns_where_strangers_would_approve_themselves(files, allow, warns):
    seed = f"{SEED}channels: {{address: 'telegram:dm', allow: {allow}}}\n"
    project = files.load(gateway=gateway("approvers: requester"), seed=seed)
    assert ("approve their own calls" in str(project.warnings)) == warns
