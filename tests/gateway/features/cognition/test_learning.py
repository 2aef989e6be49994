from types import SimpleNamespace

import pytest

from gateway.core.addresses import Address
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.features.cognition.learning import manifest, refusal
from gateway.runtime.context import TurnContext
from tests.gateway.config.support import SEED

ANA, FREEZE, OFF = "telegram:user:501", "AGENTOS_LEARNING_FREEZE=1\n", "AGENTOS_LEARNING_OFF=1\n"


@pytest.mark.parametrize(
    ("learning", "environment", "requester", "code"),
    [
        ("off", "", "schedule:digest", None),
        ("on", "", ANA, None),
        ("on", "AGENTOS_LEARNING_OFF=0", ANA, None),
        ("frozen", "", ANA, "frozen"),
        ("off", FREEZE, ANA, "frozen"),
        ("on", FREEZE + OFF, "python:user:guest", "frozen"),
        ("on", OFF, "python:user:guest", "off"),
        ("on", "", "python:user:Guest", "no_learner"),
        ("on", "", "schedule:digest", "no_learner"),
        ("{anonymous_user_ids: ana}", "", ANA, "no_learner"),
    ],
)
def test_a_self_modifying_tool_is_refused_for_the_first_reason(files, learning, environment, requester, code):
    files.put(".env", environment)
    project, address = files.load(seed=f"{SEED}learning: {learning}"), Address("telegram", "-100")
    actor = Actor(id=requester, name="someone")
    ctx = TurnContext(SimpleNamespace(project=project), project.seeds["post"], address, place_of(address), actor)
    reason = refusal(ctx, [actor])
    assert (reason and reason.partition(":")[0]) == code


def test_the_manifest_and_the_tools_follow_the_mode(files):
    seed = files.seed("learning: true")
    assert [loop for loop, live in manifest(seed, {}).loops.items() if live] == ["session_traits"]
    forced = manifest(seed, {"AGENTOS_LEARNING_OFF": "1"})
    assert (forced.mode, forced.forced_by, any(forced.loops.values())) == ("off", "AGENTOS_LEARNING_OFF", False)
    assert "adapt_personality" in seed.tools
    assert "adapt_personality" not in {**files.seed("").tools, **files.seed("learning: {traits: false}").tools}
