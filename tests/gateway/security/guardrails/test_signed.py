import json
from datetime import timedelta, timezone
from pathlib import Path

import pytest

from gateway.security.guardrails.signed_output import (
    IntentStep,
    SignedAgentOutput,
    final_output_step,
    sign_output,
    stringify,
    user_input_step,
    verify_output,
)
from tests.gateway.security.guardrails.support import NOW

# Made with Node's JSON.stringify and crypto, under the secret "sécret".
FROM_NODE = (Path(__file__).parent / "signed_by_node.json").read_text(encoding="utf-8")
STEPS = [user_input_step("Hallo", NOW), final_output_step("Grüße", "small", NOW)]
SIGNED = sign_output("clerk", "Grüße", STEPS, b"key", NOW)


def test_an_output_signed_in_javascript_verifies_as_json_and_as_an_object():
    assert verify_output(FROM_NODE, "sécret")
    assert verify_output(SignedAgentOutput.model_validate_json(FROM_NODE), "sécret".encode())


def test_our_json_has_the_same_keys_in_the_same_order():
    ours, theirs = json.loads(SIGNED.model_dump_json()), json.loads(FROM_NODE)
    assert list(ours) == list(theirs) and list(ours["intentChain"][0]) == list(theirs["intentChain"][0])
    assert ours["timestamp"] == "2026-01-02T03:04:05.678Z"
    assert verify_output(ours, "key") and not verify_output(ours, "another key")


def test_numbers_and_broken_characters_are_written_as_javascript_writes_them():
    values = [1.0, -0.0, 1e21, 1e20, 1.5e-7, 0.000001, 123.456, "\ud83c"]
    assert stringify(values) == r'[1,0,1e+21,100000000000000000000,1.5e-7,0.000001,123.456,"\ud83c"]'


def test_half_a_character_in_an_answer_can_be_signed():
    assert verify_output(sign_output("clerk", "\ud83c", [user_input_step("\ud83c", NOW)], b"key", NOW), "key")


def test_a_step_survives_being_stored_from_any_time_zone():
    step = user_input_step("Hallo", NOW.astimezone(timezone(timedelta(hours=9))))
    assert IntentStep.model_validate_json(step.model_dump_json()) == step
    assert step.timestamp == STEPS[0].timestamp


def test_no_step_drops_off_a_long_chain():
    assert len(sign_output("clerk", "", STEPS * 100, b"key", NOW).intent_chain) == 200


@pytest.mark.parametrize(
    "change",
    [
        *({key: "förged"} for key in SIGNED.model_dump()),
        {"intentChain": SIGNED.model_dump()["intentChain"][::-1]},
        {"intentChain": SIGNED.model_dump()["intentChain"][1:]},
        {"approved": True},
    ],
)
def test_any_change_fails(change):
    assert not verify_output(json.dumps(SIGNED.model_dump() | change), "key")


@pytest.mark.parametrize(
    "junk",
    ["", "[]", "{}", b"\xff", "[" * 100_000, '{"content":"forged",' + SIGNED.model_dump_json()[1:]],
    ids=["empty", "list", "no fields", "not text", "too deep", "repeated key"],
)
def test_what_is_not_a_signed_output_fails_without_raising(junk):
    assert not verify_output(junk, "key")


def test_an_empty_secret_signs_nothing():
    with pytest.raises(ValueError, match="empty"):
        sign_output("clerk", "", [], b"", NOW)
