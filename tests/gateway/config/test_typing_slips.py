"""What is valid YAML, but not what its author meant, is refused with its fix."""

import pytest

from gateway.agent.personality.soul import read_soul
from gateway.config.rule_checks import rule_faults
from gateway.security.guard.rules import Rule
from seedgate import tool
from tests.gateway.config.support import GATEWAY, SEED


def deny(condition):
    return f"rules:\n  - tool: reroute\n    tier: deny\n    when:\n      note:\n        {condition}\n"


@pytest.mark.parametrize(
    ("condition", "fix"),
    [
        ("in: a@example.org, b@example.org", "in: [a, b]"),
        ("in: a@example.org b@example.org", "in: [a, b]"),
        ("in: lost; stolen", "in: [a, b]"),
        ("in:\n          lost\n          stolen", "in: [a, b]"),
        ("in:\n          - lost, stolen", "in: [a, b]"),
        ('in: "lost, stolen"', "[lost, stolen]"),
        ("lost or stolen", "in: [a, b]"),
        ("ne: lost, stolen", "in: [a, b]"),
        ("matches: lost.*, stolen.*", "with |"),
        ("eq: “lost”", "straight"),
        ("in: [lost, ‘stolen’]", "straight"),
        ("matches: „lost.*“", "straight"),
        ("eq: #general", "in quotes"),
        ("eq: order #5", "in quotes"),
    ],
)
def test_a_condition_that_would_never_match(files, condition, fix):
    assert fix in files.fault(seed=SEED + deny(condition))


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ("in: New York # the depot", "New York"),
        ('in: ["Smith, Ana"]', "Smith, Ana"),
        ("eq: '“lost”'", "“lost”"),
        ("eq: '#general'", "#general"),
        (r"matches: \d{1,3}", "12"),
    ],
)
def test_a_condition_that_says_what_it_means(files, condition, value):
    (rule,) = files.seed(deny(condition)).settings.rules
    assert rule.when["note"].holds(value)


@pytest.mark.parametrize(
    "more",
    [
        "rules: {tool: 'track, credit', tier: deny}",
        "rules: {tool: track, requesters: 'ana, ravi', tier: deny}",
        "learning:\n  anonymous_user_ids: kiosk, lobby",
        "posting:\n  to: telegram:-100\n  tips: true\n  topics: ships, trains",
    ],
)
def test_names_joined_by_commas(files, more):
    assert "Write several as a list" in files.fault(seed=SEED + more)


def test_tools_of_a_server_joined_by_commas(files):
    gateway = GATEWAY + "  mcp: {ops: {command: ops}}\nrules:\n  - tool: ops_stop, ops_wipe\n    tier: deny\n"
    assert "read as one name" in files.fault(gateway=gateway)


@pytest.mark.parametrize(
    "seed",
    [
        "instructions: Ask in #finance and never promise a refund.",
        "instructions: Ask for the order # and never guess it.",
        "instructions: Ask in\n  #finance and never promise a refund.",
        SEED + "description: #1 for parcels",
        SEED + "name: Desk #2",
        SEED + "suggestions:\n  - Where is parcel #17?",
        SEED + "schedules:\n  - name: daily\n    cron: 0 9 * * *\n    to: telegram:-100\n    prompt: Sum up #ops",
    ],
)
def test_text_that_a_hash_would_cut(files, seed):
    assert "Put the whole text in quotes" in files.fault(seed=seed)


def test_a_room_written_by_its_name_is_not_taken_for_none(files):
    assert "account:ID" in files.fault(gateway=GATEWAY + "alerts: #ops")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Be brief. # for now", "Be brief."),
        ("Be brief  # for now", "Be brief"),
        ("Be brief\n#name: Sam", "Be brief"),
        ("'Ask in #finance' #why", "Ask in #finance"),
        ("| #why\n  Ask in #finance", "Ask in #finance"),
        ("Teach C# well", "Teach C# well"),
    ],
)
def test_comments_go_on_working(files, written, read):
    seed = files.load(seed=f"instructions: {written}\nstream: false #too noisy\n").seeds["post"].settings
    assert (seed.instructions, seed.stream) == (read, False)


def test_a_souls_limits_are_neither_cut_nor_missed(tmp_path):
    (file := tmp_path / "SOUL.md").write_text("<!-- ours -->\n---\nhardLimits:\n  - Never post in #general\n---\nHi.")
    with pytest.raises(ValueError, match="`#general` on as a comment"):
        read_soul(file)


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ({"gateway": "accounts:\n  telegram:\n  token: abc\n"}, "key of the account above, indent it"),
        ({"seed": "instructions: Hi.\nchannels: [#help]\n\nname: Hal\ntools: []\n"}, "brackets from line 2 on"),
        ({"seed": "instructions: Hi.\nknowledge: [seeds]\n"}, "did you mean `../seeds`?"),
        ({"gateway": "timezone: UTC\n", "seed": "instructions: Hi.\ntools: [refund]\n"}, "{modules: [tools.py]}"),
    ],
)
def test_a_newcomers_slip_gets_its_fix(files, written, fix):
    assert fix in "\n".join(files.faults(**written))


@pytest.mark.parametrize("written", ["git_commit", "git_git_comit", ["git_git_status", "git_commit"]])
def test_a_rule_that_misses_a_servers_prefix_is_told_the_name(written):
    def git() -> str:
        """Use git."""

    tools = [tool(name=name)(git) for name in ("git_git_status", "git_git_commit")]
    ((_, problem),) = rule_faults([Rule(tool=written, tier=3)], tools)
    assert problem.endswith("Did you mean `git_git_commit`?")


def test_a_skill_that_is_missing_for_a_broken_file_is_told_the_cause(files, folder):
    (folder / "skills" / "notes").mkdir(parents=True)
    (folder / "skills" / "notes" / "SKILL.md").write_text("---\nname: changes\nList them.\n")
    fault = files.fault(gateway="skills: [skills]\n", seed="instructions: Hi.\nskills: [changes]\n")
    assert "`notes` is left out" in fault
