"""SKILL.md files as other programs and people write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.skills.eligibility import Machine
from gateway.agent.skills.skill import LARGEST_FILE, RESERVED, Skill, index_skills, read_skill_file
from gateway.agent.skills.snapshot import LONGEST_PROMPT, Snapshot
from gateway.features.registry import FEATURES
from gateway.pipeline.inbound.commands import DESCRIPTIONS
from tests.gateway.config.support import GATEWAY, SEED

PLAIN = "---\nname: haiku\ndescription: Writes poems.\n---\n\nMention a cicada.\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "tmux").touch(0o755)
    (tmp_path / "poems").mkdir()
    machine = Machine({"PATH": str(tmp_path), "SET": "1", "BLANK": ""}, {"a": {"b": "1", "c": "false"}}, "linux")

    def read(content):
        (file := tmp_path / "poems" / "SKILL.md").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return read_skill_file(file, machine)

    return read


@pytest.mark.parametrize(
    "content", [PLAIN, "\ufeff" + PLAIN, PLAIN.replace("\n", "\r\n"), PLAIN.replace("name", "Name")]
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    skill = read(content)
    assert (skill.name, skill.description, skill.body) == ("haiku", "Writes poems.", "Mention a cicada.")


def test_without_front_matter_the_folder_and_the_first_paragraph_stand_in(read):
    skill = read("# Poems\n\nWrites\npoems.\n\nSee {baseDir}/more.md.")
    assert (skill.name, skill.description) == ("poems", "Writes poems.")
    assert f"{skill.file.parent}/more.md" in skill.body


def test_broken_yaml_does_not_show_a_hidden_skill_to_the_model(read):
    skill = read("---\nname: [oops\ndescription: Ships to: the web\ndisableModelInvocation: 'True'\n---\nRing.")
    assert (skill.name, skill.description, skill.for_model) == ("poems", "Ships to: the web", False)


HIDDEN = PLAIN.replace("\n---\n", "\ndisable-model-invocation: true\n---\n")


@pytest.mark.parametrize(
    "content",
    [
        HIDDEN.replace(": ", ":"),
        HIDDEN.replace("true", '"True"  # people only'),
        HIDDEN.replace("disable-model-invocation", "Disable_Model_Invocation"),
        HIDDEN.replace("---", "----"),
        HIDDEN.replace("\n---", "\n..."),
        *(above + HIDDEN for above in ("\n\n", "<!-- a\nnote -->\n", "# Poems\n\n")),
    ],
)
def test_a_small_slip_in_front_matter_works_as_meant(read, content):
    skill = read(content)
    assert (skill.name, skill.for_model, skill.reason, skill.body) == ("haiku", False, None, "Mention a cicada.")


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (HIDDEN.replace("\n---\n", "\n"), "Add a line with `---`"),
        (PLAIN.replace("name: haiku", "user-invokable: false"), "`user-invocable: false`"),
        *(
            (content, "`disable-model-invocation: true`")
            for content in (
                *(HIDDEN.replace("true", value) for value in ("ture", "“true”", "", "[true]")),
                *(HIDDEN.replace(": true", rest) for rest in (" = true", " true", "s: true")),
                *(HIDDEN.replace("disable", start) for start in ("disabel", "  disable", "metadata:\n  disable")),
                HIDDEN.replace("true", "true\ndisable-model-invocation: false"),
                HIDDEN.removeprefix("---\n"),
                HIDDEN.replace("---", "—"),
                f"```markdown\n{HIDDEN}```",
                PLAIN.replace("\n\n", "\ndisable-model-invocation: true\n\n"),
            )
        ),
    ],
)
def test_a_restriction_that_cannot_be_read_leaves_the_skill_out(read, content, fix):
    skill = read(content)
    assert skill.broken and fix in skill.reason and not skill.body


@pytest.mark.parametrize(
    "content",
    [
        HIDDEN.replace("true", "false # for now"),
        HIDDEN.replace("disable", "# disable"),
        PLAIN + "\nTo hide a skill, write:\n\n    disable-model-invocation: true\n",
    ],
)
def test_a_skill_that_only_speaks_of_a_restriction_has_none(read, content):
    skill = read(content)
    assert skill.for_model and not skill.reason


def test_a_description_may_name_a_channel(read):
    assert read(PLAIN.replace("poems.", "poems for #random only.")).description == "Writes poems for #random only."


@pytest.mark.parametrize("content", [b"", b"caf\xe9 noir", b"x" * (LARGEST_FILE + 1)], ids=["empty", "cp1252", "huge"])
def test_an_unreadable_file_is_an_ineligible_skill(read, content):
    skill = read(content)
    assert skill.name == "poems" and skill.reason.startswith("its SKILL.md is")


@pytest.mark.parametrize(
    ("head", "missing"),
    [
        ('metadata: {"nanobot":{"requires":{"bins":["tmux","gh"]}}}', "gh on the PATH"),
        ('metadata:\n  {\n    "openclaw": { "requires": { "anyBins": ["a", "b"], }, },\n  }', "one of a, b"),
        ('metadata: \'{"clawdbot": {"requires": {"env": ["SET", "BLANK"]}}}\'', "needs BLANK in"),
        ("metadata:\n  agentos:\n    os: [macos]\n    always: true", "only on darwin"),
        ("requires: {config: [a.b, a.c]}", "needs a.c in"),
        ("metadata: {always: true, requires: {bins: [gh]}}", None),
        ("metadata: {os: linux, requires: {anyBins: [gh, tmux], bins: {odd: shape}}}", None),
    ],
)
def test_eligibility(read, head, missing):
    reason = read(f"---\n{head}\n---\nDo it.").reason
    assert missing in reason if missing else reason is None


def test_only_a_skills_own_texts_can_be_read_beside_it(read, tmp_path):
    skill = read(PLAIN)
    for file in ("poems/forms.md", "poems/keys.yaml", "private.md"):
        (tmp_path / file).write_text("tanka")
    (tmp_path / "poems" / "link.md").symlink_to(tmp_path / "private.md")
    assert skill.companion("forms.md") == "tanka"
    for path in ("keys.yaml", "../private.md", "link.md", str(tmp_path / "private.md"), "x" * 300 + ".md", "\0.md"):
        with pytest.raises(ValueError, match="not one of"):
            skill.companion(path)


def skills_named(names, body=""):
    return index_skills(Skill(name, None, f"About {name}.", body, command=name) for name in names)


def test_commands_give_way_to_the_gateways_and_to_earlier_ones():
    skills_by_name = skills_named(["Help", "My  Skill!", "my_skill", "日本", "x" * 40, "x" * 41])
    commands = ["help-2", "my-skill", "my-skill-2", "skill", "x" * 32, "x" * 30 + "-2"]
    assert [skill.command for skill in skills_by_name.values()] == commands
    assert {*DESCRIPTIONS, *(name for feature in FEATURES for name in feature.commands)} <= RESERVED


@given(st.lists(st.text("a-_2 é", min_size=1, max_size=40), unique=True))
def test_commands_are_unique_on_telegram_too(names):
    commands = [skill.command.replace("-", "_") for skill in skills_named(names).values()]
    assert len(set(commands)) == len(names) and all(0 < len(command) <= 32 for command in commands)


@pytest.mark.parametrize(("count", "last"), [(5, "BODY"), (6, "About s5."), (900, "s899")])
def test_the_more_skills_the_less_the_prompt_says_of_each(count, last):
    prompt = Snapshot.of(skills_named([f"s{number}" for number in range(count)], "BODY"), ["*"]).prompt
    assert prompt.endswith(last) and len(prompt) < LONGEST_PROMPT + 200


def test_broken_and_shadowed_skills_are_warnings_and_unknown_ones_faults(files):
    for name, content in {"a/haiku/skill.md": PLAIN, "a/.old/SKILL.md": "Old.", "b/verse/SKILL.md": PLAIN}.items():
        files.put(name, content)
    files.put("b/torn/SKILL.md", b"\xff")
    project = files.load(gateway=GATEWAY + "skills: [a, b]\n", seed=SEED + "skills: [haiku, torn]\n")
    assert list(project.code.skills) == ["haiku", "torn"] and list(project.seeds["post"].skills.commands) == ["haiku"]
    assert [warning.location for warning in project.warnings] == [("skills", 1)] * 3
    assert "Did you mean `haiku`" in files.fault(seed=SEED + "skills: [hiaku]\n")
    assert "not a folder" in files.fault(gateway=GATEWAY + "skills: c\n")
