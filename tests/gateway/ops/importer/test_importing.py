import json
from pathlib import Path

import pytest

from gateway.agent.personality.traits import PRESETS
from gateway.core.errors import ActionError, ConfigError
from gateway.ops.importer.convert import convert
from tests.gateway.config.support import GATEWAY

OUTPUT = Path("seeds/new.yaml")


@pytest.fixture
def imported(files):
    def run(**config):
        """The seed, from a project that has no faults with it, and the reasons for what was left out."""
        files.put("old/agent.config.json", json.dumps({"seedId": "seed-1", **config}).encode("utf-8-sig"))
        draft = convert(Path("old"), OUTPUT, Path("gateway.yaml"))
        return files.load().seeds["new"], dict(draft.omissions)

    return run


def test_a_users_agent_keeps_its_words_and_leaves_its_secrets(imported):
    prompt = "Quote ${HOME} and $${X} as written.\nTides: high, then low."
    seed, left = imported(
        displayName="No",
        systemPrompt=prompt,
        presetId="data-analyst",
        personality={"honesty": 0.15, "openness": 7, "charm": 1},
        security={"tier": "strict", "dualLLMAudit": False, "guardrailPacks": {"piiRedaction": True}},
        permissionSet="minimal",
        memory={"cognitiveMechanisms": {}},
        secrets={"github.token": "hunter2hunter2"},
        wallet={"enabled": True},
    )
    assert (seed.name, seed.settings.instructions) == ("No", prompt)
    assert seed.settings.character.traits == PRESETS["data-analyst"]._replace(honesty_humility=0.15, openness=1)
    level = seed.policy.level
    assert (level.name, level.auditor, level.permissions.files) == ("strict", False, "none")
    assert seed.settings.security.guardrails[0].name == "redaction" and seed.settings.cognition.memory
    assert set(left) == {"seedId", "personality.charm", "secrets", "wallet"}
    assert "hunter2" not in OUTPUT.read_text() + str(left)


def test_a_preset_brings_its_persona_and_the_tools_that_can_work_here(files, imported):
    files.put("old/PERSONA.md", "# Scout\r\n\r\nYou look things up.\r\n")
    seed, left = imported(
        name="Scout",
        hexacoTraits={"honesty": 0.9},
        toolAccessProfile="assistant",
        suggestedSkills=["weather"],
        suggestedExtensions={"tools": ["web-search", "giphy", "cli-executor", "abacus", "news-search"]},
        extensionOverrides={"news-search": {"enabled": False}},
        discovery={"enabled": True, "recallProfile": "precision", "graphBoostFactor": 1.05, "colour": "red"},
        emergent=True,
        emergentConfig={"sandboxMemoryMB": 64},
    )
    assert seed.settings.instructions == "# Scout\n\nYou look things up."
    assert seed.settings.tools == ("web_search", "research_aggregate", "fact_check")
    assert (seed.settings.discovery.graph_boost_factor, seed.settings.emergent.sandbox_memory_mb) == (1.05, 64)
    assert "GIPHY_API_KEY" in left["suggestedExtensions.tools: giphy (giphy_search)"]
    assert "access profile" in left["suggestedExtensions.tools: cli-executor (shell_execute)"]
    assert {"suggestedSkills: weather", "suggestedExtensions.tools: abacus", "discovery.colour"} < set(left)


def test_a_template_brings_its_models_and_only_the_rules_that_ask_for_approval(imported):
    seed, left = imported(
        securityProfile={"enablePreLLMClassifier": True, "riskThreshold": 0.4, "enableOutputSigning": False},
        inferenceDefaults={"provider": "ollama", "primaryModel": "big", "routerModel": "small:3b", "temperature": 0},
        extensions={"tools": ["web-search"]},
        stepUpAuth={
            "defaultTier": 1,
            "toolTierOverrides": {"web_search": 3, "fact_check": 1, "gone": 3},
            "escalationTriggers": [
                {"condition": "high_value_threshold", "escalateTo": 3, "parameters": {"thresholdUSD": 50}}
            ],
        },
    )
    model, level = seed.settings.model, seed.policy.level
    assert (model.name, model.temperature) == ("ollama_chat/big", 0)
    assert seed.settings.models.router.name == "ollama_chat/small:3b"
    assert (level.classifier, level.triggers.amount) == (0.4, 50)
    assert [(rule.tool, rule.tier) for rule in seed.settings.rules] == [(("web_search",), 3)]
    rules = {"stepUpAuth.defaultTier", "stepUpAuth.toolTierOverrides.fact_check", "stepUpAuth.toolTierOverrides.gone"}
    assert set(left) == {"seedId", "securityProfile.enableOutputSigning", *rules}


def test_values_that_would_fail_the_check_are_dropped_alone(files, imported):
    files.write(gateway=GATEWAY.replace("tools:", "  night: {channels: 'telegram:-101', approvers: ana}\ntools:"))
    files.write(seed="instructions: Hi\nreviewers: night")
    seed, left = imported(
        displayName=7,
        presetId="pirate",
        personality={"openness": "0.1", "honesty": "high"},
        securityTier="strict",
        securityProfile={"riskThreshold": 9},
        inferenceDefaults={"provider": "nobody", "primaryModel": "x", "temperature": 1},
    )
    assert (seed.policy.level.name, seed.settings.personality.openness, seed.settings.model) == ("strict", 0.1, None)
    assert seed.settings.reviewers == "desk" and "wrong type" in left["displayName"]
    assert {"displayName", "presetId", "personality.honesty", "securityProfile.riskThreshold"} < set(left)


def test_it_needs_no_project_and_never_overwrites(files):
    files.put("agent.config.json", '{"displayName": "Sam", "presetId": "pirate"}')
    convert(Path("agent.config.json"), OUTPUT, None)
    assert files.load().seeds["new"].name == "Sam"
    with pytest.raises(ActionError, match="exists"):
        convert(Path("agent.config.json"), OUTPUT.with_suffix(".yml"), None)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ('{"displayName": "Half', r"json:1: this is not valid JSON"),
        ("[]", "one JSON object"),
        ('{"name": "left-pad", "version": "1.0.0"}', "no agent's config"),
        ('{"securityTier": "strict", "securityTier": "dangerous"}', "twice"),
        ("[" * 500_000, "nested too deeply"),
        (" " * 2_000_000, "over 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_no_config_writes_nothing(files, content, advice):
    files.put("agent.config.json", content)
    with pytest.raises(ConfigError, match=advice):
        convert(Path("agent.config.json"), OUTPUT, None)
    assert not OUTPUT.exists()
