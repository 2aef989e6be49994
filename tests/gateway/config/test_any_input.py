"""Whatever the files hold, loading gives a project or a list of faults, and no fault shows a secret."""

import random
import re

import pytest

from gateway.config.faults import Faults
from tests.gateway.config.support import GATEWAY, SEED, TOKEN

KEY, PASSWORD = "plain-looking-model-key", "correct-horse"
FULL_GATEWAY = f"""{GATEWAY}\
model:
  name: local
  timeout: 1h30m
database: postgresql://gate:{PASSWORD}@db/gate
data_dir: state
seeds: [seeds]
http: {{host: 127.0.0.1, port: 8000, token: "${{CONSOLE_KEY}}"}}
alerts: [telegram:-3]
tenants:
  acme: {{channels: [telegram:-5/2], reviewers: desk, rules: [{{category: financial, tier: 3, quorum: 2}}]}}
"""
FULL_SEED = f"""{SEED}\
capabilities: [financial]
security: {{level: strict, classifier: 0.4, guardrails: [redaction], triggers: {{amount: 5}}}}
channels:
  - {{address: "telegram:dm", allow: [ana]}}
rules:
  - {{tool: credit, when: {{amount: {{gte: 1, lt: 9}}, parcel: {{in: [1, 2]}}}}, tier: 2, limit: 3/24h}}
  - {{tool: "re*", when: {{note: {{matches: "a+"}}, hub: north}}, requesters: [ana], tier: deny}}
"""
ODDITIES = [
    *(
        "",
        "null",
        "[]",
        "{}",
        "[[a]]",
        "[null]",
        "{a: b}",
        "{a: {b: c}}",
        "{[a]: b}",
        "{null: null}",
        "*gone",
        "&a [*a]",
    ),
    *(
        "off",
        "true",
        "-1",
        "0",
        "1e999999999",
        "9" * 5000,
        ".nan",
        "NaN",
        "٣",
        "²",
        "~",
        "~x",
        "..",
        "/",
        "a" * 300,
        "'['",
    ),
    *('"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', '"a\\nb"', "!x y", "!!set {a}", "<<", "'${'", "'${GONE}'", "\t", "\x07"),
    *(TOKEN, f"{{{TOKEN}}}", "'${CONSOLE_KEY}'"),
]


def spoiled(text, rng):
    pieces = re.findall(r"[^\s,\[\]{}]+?(?=:?[\s,\[\]{}])|.|\n", text)
    words = [index for index, piece in enumerate(pieces) if len(piece) > 1 or piece.isalnum()]
    for index in rng.sample(words, rng.choice((0, 1, 1, 2))):
        pieces[index] = rng.choice(ODDITIES) if rng.random() < 0.7 else pieces[rng.choice(words)]
    if rng.random() < 0.1:
        del pieces[rng.randrange(len(pieces))]
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(2))
def test_spoiled_files_give_faults_and_never_a_crash_or_a_secret(files, monkeypatch, seed):
    monkeypatch.setenv("CONSOLE_KEY", KEY)
    assert files.load(gateway=FULL_GATEWAY, seed=FULL_SEED).seeds
    rng, refused = random.Random(seed), 0
    for _ in range(75):
        try:
            files.load(gateway=spoiled(FULL_GATEWAY, rng), seed=spoiled(FULL_SEED, rng))
        except Faults as error:
            refused += 1
            text = str(error).encode().decode().lower()
            assert len(text.splitlines()) == len(error.faults)
            assert not [secret for secret in (TOKEN[-12:].lower(), KEY, PASSWORD) if secret in text], text
    assert refused > 40


@pytest.mark.parametrize("line", ["{token:%s}", "{%s}", "%s", "{token: [%s]}", "{platform: %s}", "{token: %s, x}"])
def test_a_token_in_the_wrong_place_is_not_shown(files, line):
    faults = files.faults(gateway=GATEWAY.replace(f"\n    token: {TOKEN}", " " + line % TOKEN))
    assert TOKEN[-12:].lower() not in str(faults).lower()
