"""Each mistake gives exactly one fault, with its file, line, field and fix."""

import pytest

from tests.gateway.config.support import GATEWAY, SEED, TOKEN

ADDED_TO_GATEWAY = [
    ("Timezone: UTC", "Timezone", "Did you mean `timezone`?"),
    ("colour: red", "colour", "The keys here are: accounts, alerts"),
    ("timezone: berlin", "timezone", "such as Europe/Berlin"),
    ("tools: {}", "tools", "already set on line 11"),
    ("alerts: telegram:dm", "alerts", "nothing can be posted"),
    ("alerts: telegram:@ops", "alerts", "Telegram's ids are numbers"),
    ("alerts: telegarm:-5", "alerts", "Did you mean `telegram`?"),
    ("alerts: [telegram:-5, null]", "alerts[1]", "this is empty"),
    ("database: mysql://db/seedgate", "database", "postgresql://"),
    ("http: 8321", "http", "The keys are: host, port"),
    ("http: {port: 70000}", "http.port", "65535"),
    ("http: {host: 'localhost:80'}", "http.host", "The port has its own key"),
    ("http: {token: short}", "http.token", "at least 16 characters"),
    ("shutdown_grace: a while", "shutdown_grace", "Write 90s"),
    ("seeds: []", "seeds", "List at least one"),
    ("seeds: [seeds, elsewhere]", "seeds[1]", "`elsewhere` cannot be read"),
    ("seeds: ~no-such-user/seeds", "seeds", "cannot be read"),
    ("model: opnai/gpt-5-mini", "model.name", "Write PROVIDER/NAME"),
    ("model: mystery", "model.name", "Write PROVIDER/NAME"),
    ("model: local/gone.gguf", "model.name", "neither a file nor a repository"),
    ("model: {name: local, api_key: k}", "model.api_key", "no use for this"),
    ("model: {name: openai/x, api_base: 'host:80'}", "model.api_base", "starts with http://"),
    ("rules: {tool: credit, tier: 3, quorum: 3}", "rules[0].quorum", "`desk` has only 2"),
    ("tenants: {acme: {channels: [], reviewers: desk}}", "tenants.acme.channels", "this is empty"),
    ("tenants: {a: {channels: telegram:-5}, b: {channels: telegram:-5}}", "tenants.b.channels", "tenant `a`"),
]
ADDED_TO_SEED = [
    ("stream: sometimes", "stream", "write true or false"),
    ("limits: {max_steps: 0}", "limits.max_steps", "greater than or equal to 1"),
    ("reviewers: dsek", "reviewers", "Did you mean `desk`?"),
    ("capabilities: [finacial]", "capabilities", "Did you mean `financial`?"),
    ("capabilities:", "capabilities", "Write [] to allow none"),
    ("security: high", "security.level", "balanced, strict or paranoid"),
    ("security: {triggers: {amount: '1,000'}}", "security.triggers.amount", "write a number"),
    ("security: {guardrails: redact}", "security.guardrails", "Did you mean `redaction`?"),
    ("channels: [{telegram: -5}]", "channels[0]", "no space after the colon"),
    ("channels: [null]", "channels[0]", "this is empty"),
    ("channels: web:inbox", "channels", "place in the console is `web:post`"),
    ("channels: [telegram:-5, telegram:-5]", "channels[1]", "already bound"),
    ("channels: {address: 'telegram:dm', allow: }", "channels[0].allow", "does not mean everyone"),
    ("channels: {address: 'telegram:dm', allow: '${GUESTS:-}'}", "channels[0].allow", "does not mean everyone"),
    ("channels: {address: 'telegram:dm', allow: 'telegram:role:1'}", "channels[0].allow", "has no roles"),
]
FAULTY_RULES = [
    ("{tool: credit}", ".tier", "Add `tier: …`"),
    ("{tool: credit, teir: 1}", ".teir", "Did you mean `tier`?"),
    ("{tool: credit, tier: allow}", ".tier", "Write 1 (run)"),
    ("{tool: , tier: 1}", ".tool", "does not mean everyone or everything"),
    ("{tool: credit, tier: 1, requesters: []}", ".requesters", "does not mean everyone"),
    ("{tool: credit, tier: 2, limit: 3/day}", ".limit", "such as 3/24h"),
    ("{tool: credit, tier: deny, quorum: 2}", ".quorum", "no effect on a rule that denies"),
    ("{tool: [credit, print_label], tier: 1}", ".tool[1]", "Add it under `tools`"),
    ("{tool: [credit, trak], tier: 1}", ".tool[1]", "Did you mean `track`?"),
    ("{tool: credit, tier: 1, allow_untrusted: [colour]}", ".allow_untrusted[0]", "has the argument `colour`"),
    ("{tool: credit, tier: 1, allow_untrusted: {a: b}}", ".allow_untrusted", "such as [subject, body]"),
    ("{tool: print_label, tier: 1}", "", "Add its tool under `tools`"),
    ("{category: logistic, tier: 1}", "", "Did you mean `logistics`?"),
    ("{tool: credit, tier: 3, when: {amuont: {gt: 5}}}", ".when.amuont", "Did you mean `amount`?"),
    ("{tool: credit, tier: 3, when: {amount: {}}}", ".when.amount", "compares nothing"),
    ("{tool: credit, tier: 3, when: {amount: {gt: 5, lte: 5}}}", ".when.amount", "no number is within"),
    ("{tool: credit, tier: 3, when: {amount: {eq: 1, gt: 5}}}", ".when.amount", "contradict each other"),
    ("{tool: credit, tier: deny, when: {amount: '> 50'}}", ".when.amount", "such as {gte: 50}"),
    ("{tool: reroute, tier: deny, when: {hub: {in: [north, suoth]}}}", ".when.hub", "Did you mean `south`?"),
    ("{tool: reroute, tier: 1, when: {urgent: {ne: never}}}", ".when.urgent", "Its type is boolean"),
    ("{tool: reroute, tier: 1, when: {note: {matches: '['}}}", ".when.note.matches", "not a regular expression"),
]
CHANGED_IN_GATEWAY = [
    ("accounts:", "acounts:", "1: acounts", "Did you mean `accounts`?"),
    ("  telegram:", "- telegram:", "1: accounts", "`key: value` lines"),
    ("token:", "tokn:", "3: accounts.telegram.tokn", "Did you mean `token`?"),
    (f"token: {TOKEN}", "token:", "3: accounts.telegram.token", "missing or empty"),
    ("    token:", "    platform: telegraph\n    token:", "3: accounts.telegram.platform", "Did you mean `telegram`?"),
    ("    token:", "    delivery: webhook\n    token:", "2: accounts.telegram", "Set `http.public_url`"),
    ("people:", f"  twin: {{platform: telegram, token: '{TOKEN}'}}\npeople:", "4: accounts.twin", "the same bot"),
    ("people:", "People:", "4: People", "Did you mean `people`?"),
    ("telegram:user:501", "501", "5: people.ana", "Write account:user:ID"),
    ("telegram:user:502", "telegram:user:501", "6: people.ravi", "is already ana"),
    ("reviewers:", "reviewer:", "7: reviewer", "Did you mean `reviewers`?"),
    ("[ana, ravi]", "everyone", "10: reviewers.desk.approvers", "only `allow` takes `everyone`"),
    ("[ana, ravi]", "ana, ravi", "10: reviewers.desk.approvers", "as a list: [ana, ravi]"),
    ("[ana, ravi]", "[ana, telegram:user:501]\n    quorum: 2", "11: reviewers.desk.quorum", "has only 1"),
    ("[ana, ravi]", "ana\n    escalate: {after: 1h, to: desk}", "11: reviewers.desk.escalate.to", "to itself"),
    ("tools:", "tool:", "11: tool", "Did you mean `tools`?"),
    ("modules:", "module:", "12: tools.module", "Did you mean `modules`?"),
    ("modules: tests.gateway.config.depot", "- depot.py", "11: tools", "The keys are: "),
    ("tests.gateway.config.depot", "depot.py", "12: tools.modules", "there is no such file"),
]


@pytest.mark.parametrize(("line", "field", "fix"), ADDED_TO_GATEWAY)
def test_a_faulty_line_of_the_gateway_file(files, line, field, fix):
    fault = files.fault(gateway=GATEWAY + line)
    assert fault.startswith(f"gateway.yaml:13: {field}") and fix in fault


@pytest.mark.parametrize(("line", "field", "fix"), ADDED_TO_SEED)
def test_a_faulty_line_of_a_seed(files, line, field, fix):
    fault = files.fault(seed=SEED + line)
    assert fault.startswith(f"seeds/post.yaml:3: {field}") and fix in fault


@pytest.mark.parametrize(("rule", "field", "fix"), FAULTY_RULES)
def test_a_faulty_rule(files, rule, field, fix):
    fault = files.fault(seed=f"{SEED}rules:\n  - {rule}")
    assert fault.startswith(f"seeds/post.yaml:4: rules[0]{field}: ") and fix in fault


@pytest.mark.parametrize(("old", "new", "place", "fix"), CHANGED_IN_GATEWAY)
def test_a_faulty_definition_is_not_reported_again_where_it_is_used(files, old, new, place, fix):
    seed = SEED + "reviewers: desk\nchannels: {address: 'telegram:-7', allow: ana}\nrules: {tool: credit, tier: 3}"
    fault = files.fault(gateway=GATEWAY.replace(old, new), seed=seed)
    assert fault.startswith(f"gateway.yaml:{place}: ") and fix in fault


@pytest.mark.parametrize(
    ("first", "second", "hidden"),
    [
        ("{gte: 50}", "{gte: 500}", True),
        ("{gte: 50}", "{gt: 50, lt: 60}", True),
        ("{lt: 50}", "{in: [1, 2]}", True),
        ("{in: [1, 2]}", "1", True),
        ("{ne: 5}", "{ne: 5, gt: 1}", True),
        ("{gte: 500}", "{gte: 50}", False),
        ("{gt: 50}", "{gte: 50}", False),
        ("{lt: 50}", "{in: [1, 50]}", False),
        ("{gte: 1, ne: 5}", "{gte: 2}", False),
        ("5", "{gte: 5}", False),
    ],
)
def test_a_rule_is_refused_only_if_an_earlier_one_takes_all_its_calls(files, first, second, hidden):
    rules = "rules:\n" + "".join(f"- {{tool: credit, tier: 3, when: {{amount: {test}}}}}\n" for test in (first, second))
    if hidden:
        assert "5: rules[1]: this rule can never match" in files.fault(seed=SEED + rules)
    else:
        assert len(files.seed(rules).settings.rules) == 2


def test_a_forbidden_tool_is_a_fault_by_name_and_is_skipped_by_a_glob(files):
    assert "2: tools: `print_label` needs shell" in files.fault(seed="instructions: x\ntools: print_label")
    assert "print_label" not in files.load(seed="instructions: x\ntools: '*'").seeds["post"].tools


def test_a_quorum_across_accounts_needs_named_people(files):
    gateway = GATEWAY.replace("people:", "  discord: {token: t}\npeople:")
    fault = files.fault(gateway=gateway.replace("[ana, ravi]", "[ana, discord:user:9]\n    quorum: 2"))
    assert "Name them under `people`, in place of discord:user:9" in fault


def test_faults_of_every_kind_and_file_come_at_once_and_in_order(files):
    files.put(".env", "fine=1\nnot a variable\n")
    files.put("seeds/broken.yaml", "instructions: [")
    files.put("seeds/rival.yaml", "instructions: x\nchannels: telegram:-7\nname: ${NAME}")
    seed = SEED + "channels: telegram:-7\nsteam: true\nrules: {category: none, tier: 1}"
    faults = files.faults(gateway=GATEWAY + "timezone: Mars\nalerts: nowhere:1", seed=seed)
    assert [fault.partition(": ")[0] for fault in faults] == [
        *(".env:2", "gateway.yaml:13", "gateway.yaml:14", "seeds/broken.yaml:1"),
        *("seeds/post.yaml:4", "seeds/post.yaml:5", "seeds/rival.yaml:2", "seeds/rival.yaml:3"),
    ]


def test_a_faulty_entry_does_not_hide_the_faults_of_its_neighbours(files):
    groups = """\
    quorum: 3
    escalate: {after: 1h, to: night}
  night: {channels: telegram:-9, approvers: nobody}
"""
    seed = """\
instructions: x
reviewers: desk
tools: [trakc, print_label, credit]
channels: [general, telegram:-5, telegram:-5]
rules:
  - {tool: credit, tier: 9}
  - {tool: credit, tier: 3, when: {sum: 1}}
"""
    faults = files.faults(gateway=GATEWAY.replace("tools:", groups + "tools:"), seed=seed)
    assert [fault.split(": ")[1] for fault in faults] == [
        *("reviewers.desk.quorum", "reviewers.night.approvers", "tools[0]", "tools[1]"),
        *("channels[0].address", "channels[2]", "rules[0].tier", "rules[1].when.sum"),
    ]
    assert faults[-1].startswith("seeds/post.yaml:7: ")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("\nimport nothing_of_this_name", "own.py, line 2: ModuleNotFoundError"),
        ("def broken(:", "own.py, line 1"),
        ("raise SystemExit(3)", "SystemExit"),
        ("from seedgate import tool\n@tool(readonly=True)\ndef f(): ...", "Did you mean `read_only`?"),
        ("from seedgate import tool\n@tool\ndef track(): ...", "another module has a tool `track`"),
    ],
)
def test_a_module_that_cannot_be_loaded(files, code, cause):
    files.put("own.py", code)
    fault = files.fault(gateway=GATEWAY.replace("tests.gateway.config.depot", "[tests.gateway.config.depot, own.py]"))
    assert fault.startswith("gateway.yaml:12: tools.modules[1]: ") and cause in fault


@pytest.mark.parametrize(
    ("gateway", "seed", "warning"),
    [
        ("", "models: {judge: openai/x}", "`emergent` is off"),
        ("", "agencies: {max_seats: 3}", "without `launch: true`"),
        ("    quorum: 2\n    grants: 1h\n", "", "only where the quorum is 1"),
        ("    quorum: 2\n", "rules: {tool: credit, tier: 3, quorum: 1}", "needs 2 votes anyway"),
        ("tenants: {acme: {channels: telegram:-5}}\n", "", "this changes nothing"),
        ("", "rules: {category: financial, tier: 1}", "`credit` stays at Tier 3"),
        ("", "rules: {tool: credit, tier: 3, limit: 1/1h}", "even within its limit"),
        ("", "security: paranoid\nrules: {tool: track, tier: 1}", "every call needs approval"),
        ("", "security: strict\nstream: true", "not streamed"),
        ("", "models: {auditor: openai/x}", "the auditor is off"),
        ("", "channels: {address: 'telegram:dm', respond: mention}", "always answered"),
    ],
)
def test_a_setting_that_a_stricter_one_overrides_is_a_warning(files, gateway, seed, warning):
    (found,) = files.load(gateway=GATEWAY.replace("tools:", gateway + "tools:"), seed=SEED + seed).warnings
    assert warning in found.problem


def test_a_tool_whose_capability_is_nearly_a_sensitive_one_is_a_warning(files):
    files.put("own.py", "from seedgate import tool\n@tool(capabilities=['finance'])\ndef pay(): ...")
    (found,) = files.load(
        gateway=GATEWAY.replace("tests.gateway.config.depot", "[tests.gateway.config.depot, own.py]")
    ).warnings
    assert "Only `financial` would mean Tier 3" in found.problem


@pytest.mark.parametrize(("bound", "overlaps"), [("-5/7", True), ("*", True), ("-6", False), ("dm", False)])
def test_a_rules_quorum_must_be_met_by_the_reviewers_of_each_tenant_where_the_seed_answers(files, bound, overlaps):
    gateway = GATEWAY.replace("tools:", "  solo: {channels: telegram:-9, approvers: ana}\ntools:")
    gateway += "tenants: {acme: {channels: telegram:-5, reviewers: solo}}"
    seed = SEED + f"reviewers: desk\nchannels: telegram:{bound}\nrules: {{tool: credit, tier: 3, quorum: 2}}"
    if overlaps:
        assert "`solo` has only 1" in files.fault(gateway=gateway, seed=seed)
    else:
        assert files.load(gateway=gateway, seed=seed).seeds


def test_a_tenant_s_dollars_need_the_price_of_a_seed_that_only_posts_there(files):
    tenant = "tenants: {acme: {channels: 'telegram:-7', budget: {usd_per_day: 1}}}\n"
    poster = "model: openai/unlisted\nschedules: {name: news, every: 1h, prompt: Hi, to: 'telegram:-7'}\n"
    assert "price of `openai/unlisted`" in files.fault(gateway=GATEWAY + tenant, seed=SEED + poster)


def test_a_gateway_s_rule_can_cover_a_built_in_tool_that_no_seed_lists(files):
    files.load(gateway=GATEWAY + "rules: [{tool: 'web_*', when: {url: x}, tier: 3}, {category: system, tier: deny}]")
    assert "the argument `uri`" in files.fault(gateway=GATEWAY + "rules: {tool: web_fetch, when: {uri: x}, tier: 3}")
