"""Values mean what they say, however YAML, an editor or a shell would take them."""

import pytest

from gateway.core.addresses import Address
from tests.gateway.config.support import GATEWAY, SEED, TOKEN


@pytest.mark.parametrize("id", ["1234567890123456789", "-100200", "0123"])
def test_an_unquoted_id_keeps_every_digit(files, id):
    gateway = GATEWAY + f"alerts:\n  - telegram: {id}"
    project = files.load(gateway=gateway, seed=SEED + f"channels: telegram:{id}")
    assert Address("telegram", id) in project.bindings
    assert project.settings.alerts == (Address("telegram", id),)


def test_a_long_number_in_a_rule_is_compared_exactly(files):
    (rule,) = files.seed("rules: {tool: track, tier: 2, when: {parcel: 1234567890123456789}}").settings.rules
    assert rule.when["parcel"].holds(1234567890123456789) and not rule.when["parcel"].holds(1234567890123456788)


@pytest.mark.parametrize("value", [None, "", " "])
def test_a_variable_with_no_value_is_named_with_its_field(files, monkeypatch, value):
    if value is not None:
        monkeypatch.setenv("DESK_TOKEN", value)
    fault = files.fault(gateway=GATEWAY.replace(TOKEN, "${DESK_TOKEN}"))
    assert fault.startswith("gateway.yaml:3: accounts.telegram.token: the variable DESK_TOKEN is not set")


@pytest.mark.parametrize("written", ["$BOT", "%BOT%", "${BOT", "${BOT-x}", "${NO:-${BOT}}", "{{ BOT }}", "!env BOT"])
def test_a_placeholder_in_another_syntax_is_never_taken_for_the_token(files, monkeypatch, written):
    monkeypatch.setenv("BOT", TOKEN)
    text = f"'{written}'" if written.startswith("%") else written
    assert files.fault(gateway=GATEWAY.replace(TOKEN, text)).startswith("gateway.yaml:3: accounts.telegram.token: ")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("${BOTH}", "shell"),
        ("${IN_FILE} and ${EMPTY_IN_SHELL}", "a: b # c and file"),
        ("${UNSET:-by default}", "by default"),
        ("${UNSET:-}", None),
        ("$${BOTH} costs $5", "${BOTH} costs $5"),
        ("${NESTED}", "${BOTH}"),
    ],
)
def test_variables_come_from_the_shell_and_then_from_the_env_file(files, monkeypatch, written, read):
    files.put(".env", "BOTH=file\nexport IN_FILE = 'a: b # c'\nEMPTY_IN_SHELL=file # why\n")
    for name, value in {"BOTH": "shell", "EMPTY_IN_SHELL": "", "NESTED": "${BOTH}"}.items():
        monkeypatch.setenv(name, value)
    assert files.seed(f"name: {written}").settings.name == read


@pytest.mark.parametrize("text", ["no", "On", "1.10", "010", "1e3", "12:30", "2027-01-04", "0x1F", ".inf"])
def test_text_stays_text(files, text):
    assert files.seed(f"name: {text}").settings.name == text


@pytest.mark.parametrize("word", ["off", "Off", "false", "no", "'off'"])
def test_each_way_to_say_off(files, word):
    seed = SEED + f"stream: {word}\nsecurity: {{classifier: {word}, triggers: {{amount: {word}, untrusted: {word}}}}}"
    project = files.load(gateway=GATEWAY + f"http: {word}\nembeddings: {word}", seed=seed)
    post = project.seeds["post"]
    level = post.policy.level
    assert not any((project.settings.http, post.settings.stream, level.classifier))
    assert (level.triggers.amount, level.triggers.untrusted, level.triggers.sensitive_data) == (None, False, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n\n"])
def test_files_work_however_an_editor_saved_them(files, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    files.put(".env", saved(f"BOT={TOKEN}\nWHO=Zoë\n"))
    project = files.load(gateway=saved(GATEWAY.replace(TOKEN, "${BOT}")), seed=saved(SEED + "name: Grüße, ${WHO}\n"))
    assert project.accounts["telegram"].secrets == [TOKEN]
    assert project.seeds["post"].name == "Grüße, Zoë"


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        ("# nothing yet", "This file is empty"),
        ("just words", "write `key: value` lines"),
        ("name: Zoë".encode("cp1252"), "Save it as UTF-8"),
        ("limits:\n\tmax_steps: 3", "Use spaces, not tabs"),
        ("name:\xa0Sam\ninstructions: a", "Line 1 holds a no-break space"),
        ("instructions: a\nlimits:\n\xa0\xa0stream: no", "indented with no-break spaces"),
        ("```yaml\ninstructions: a\n```", "Remove the lines with ```"),
        ("instructions: Note: be brief", "in quotes"),
        ("tools: [${TOOL}]", "put a variable in quotes"),
        ('instructions: "C:\\Windows"', "single quotes"),
        ('instructions: "\\ud83d"', "half a character"),
        ("instructions: a\n---\ninstructions: b", "several documents"),
        ("instructions: !include prompt.md", "tags such as !include"),
        ("instructions: a\n<<: base", "*name of an anchor"),
        ("a: &a [*a]", "too deeply nested"),
        ("a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)), "too large"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_read_says_why(files, content, fix):
    fault = files.fault(seed=content)
    assert fault.startswith("seeds/post.yaml") and fix in fault


def test_a_merged_key_can_be_overridden(files):
    first, second = files.seed("rules:\n- &r {tool: credit, tier: 2}\n- {<<: *r, tool: track}").settings.rules
    assert (first.tool, second.tool, second.tier) == (("credit",), ("track",), 2)


def test_names_and_choices_match_in_any_letter_case(files):
    seed = files.seed("security: Strict\nreviewers: DESK\nchannels: {address: 'Telegram:DM', allow: Ana}")
    (binding,) = seed.settings.channels
    assert (seed.policy.level.name, seed.policy.reviewers) == ("strict", "desk")
    assert (str(binding.address), binding.allow) == ("telegram:dm", ("ana",))


def test_paths_are_relative_to_the_file_that_names_them(files, monkeypatch):
    files.put("seeds/tiny.gguf", "GGUF")
    monkeypatch.chdir(files.folder.parent)
    project = files.load(gateway=GATEWAY + "data_dir: state", seed=SEED + "model: local/tiny.gguf")
    assert project.settings.data_dir == files.folder / "state"
    assert project.seeds["post"].settings.model.local_source == str(files.folder / "seeds/tiny.gguf")


@pytest.mark.parametrize("name", ["local", "local/owner/repo", "openai/mine", "gpt-4o", "ollama_chat/qwen3", "vllm/x"])
def test_every_kind_of_model_name_is_taken(files, name):
    assert files.seed(f"model: {name}").settings.model.name == name


def test_a_folder_of_seeds_skips_what_editors_leave_behind(files):
    for name in (".#post.yaml", "~$post.yaml", "post.yaml~", "notes.md"):
        files.put(f"seeds/{name}", "[")
    files.put("seeds/night.YML", "instructions: x")
    assert list(files.load().seeds) == ["night", "post"]


def test_two_files_cannot_be_one_seed(files):
    files.put("seeds/post.yml", SEED)
    assert "`seeds/post.yml` and `seeds/post.yaml` are the same seed" in files.fault()


def test_partial_security_settings_merge_with_the_level(files):
    level = files.seed("security: {level: paranoid, permissions: {shell: true}, auditor: false}").policy.level
    assert level.permissions.model_dump() == {"network": True, "files": "none", "shell": True}
    assert (level.classifier, level.auditor) == (0.3, False)


def test_the_most_specific_tenant_applies_and_brings_its_reviewers(files):
    tenants = (
        "tenants:\n  all: {channels: 'telegram:*', reviewers: desk}\n  vip: {channels: telegram:-5, reviewers: top}"
    )
    gateway = GATEWAY.replace("tools:", "  top: {channels: telegram:-9, approvers: ana}\ntools:") + tenants
    project = files.load(gateway=gateway, seed=SEED + "reviewers: desk")
    policy = project.policy(project.seeds["post"], [Address("telegram", "-5"), Address("telegram", "*")])
    assert (policy.tenant.owner, policy.reviewers) == ("the tenant vip", "top")


def test_a_pack_s_options_are_read_as_other_settings_are(files):
    packs = "[{name: topicality, allowed: orders, action: Flag}, {name: redaction, kinds: Email, check: }]"
    topicality, redaction = files.seed(f"security: {{guardrails: {packs}}}").settings.security.guardrails
    assert (topicality.options.allowed, topicality.options.action) == (("orders",), "flag")
    assert (redaction.options.kinds, redaction.options.check) == (("email",), "both")


@pytest.mark.parametrize(("level", "threshold"), [("dangerous", 0.7), ("strict", 0.5)])
def test_the_classifier_can_be_switched_on_without_a_threshold(files, level, threshold):
    assert files.seed(f"security: {{level: {level}, classifier: true}}").policy.level.classifier == threshold


def test_a_token_for_the_shell_is_a_secret(files):
    shell = "  workspace: files\n  shell_env: {GH_TOKEN: opensesame42, AISLE: number-nine}\n"
    secrets = files.load(gateway=GATEWAY + shell).secrets
    assert "opensesame42" in secrets and "number-nine" not in secrets


def test_the_digest_changes_with_a_variable_unless_that_is_a_secret(files):
    files.write(gateway=GATEWAY.replace("[ana, ravi]", "${APPROVER}").replace(TOKEN, "${BOT_TOKEN}"))

    def digest(approver, token):
        files.put(".env", f"APPROVER={approver}\nBOT_TOKEN={token}\n")
        return files.load().digest

    assert digest("ana", TOKEN) == digest("ana", f"{TOKEN}x") != digest("ravi", TOKEN)


def test_a_module_that_is_named_by_its_import_path_is_watched_too(files):
    assert "depot.py" in [file.name for file in files.load().read_once]
