import pytest

from gateway.agent.personality.sentiment import Event
from gateway.agent.personality.traits import AGENT_BAND, MIDDLING, PRESETS, Traits
from gateway.config.cognition import AgentPersonality, Character
from tests.gateway.config.support import SEED

SOUL = """\
---
name: Mabel
role: baker
hexaco: {honestyHumility: 0.2, openness: 0.9}
defaultMood: Floury
allowedMoods: [floury, CALM]
hardLimits:
  - Never guess at allergens
---

I love rye.
"""


def test_a_trait_wins_over_its_preset_and_the_rest_keep_their_defaults(files):
    character = files.seed("personality: {preset: DECISIVE_EXECUTOR, openness: 0}").settings.character
    assert character.traits == (0.6, 0.3, 0.75, 0.45, 0.85, 0)
    assert files.seed("personality: data-analyst").settings.character.traits == PRESETS["data-analyst"]
    assert files.seed("personality: {openness: 1}").settings.character.traits == Traits(openness=1)
    assert not files.seed("").settings.character.described


def test_a_plain_agent_has_the_narrow_band_and_middling_defaults():
    character = Character.of(AgentPersonality(openness=1), None)
    assert (character.traits, character.band) == (MIDDLING._replace(openness=1), AGENT_BAND)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("personality: {openness: 1.4}", "personality.openness: write a value that is less than or equal to 1"),
        ("personality: {openness: .nan}", "personality.openness"),
        ("personality: {extroversion: 1}", "Did you mean `extraversion`?"),
        ("personality: customer-suport", "Did you mean `customer-support`?"),
        ("soul: MISSING.md", "MISSING.md` cannot be read"),
        ("soul: .", "SOUL.md` cannot be read"),
        ("cognition: heavy", "write light, full"),
        ("cognition: {metaprompts: all}", "Add `sentiment: true`"),
        ("cognition: {sentiment: on, metaprompts: error_recover}", "Did you mean `error_recovery`?"),
        ("cognition: {sentiment: {method: trained_classifier}}", "write lexicon_based or llm"),
        ("cognition: {mechanisms: true}", "Add `memory: true`"),
        ("learning: sometimes", "write on, frozen or off"),
        ("learning: {lessons: true}", "unknown key"),
    ],
)
def test_a_fault_says_what_to_write(files, line, advice):
    assert advice in files.fault(seed=SEED + line)


def test_full_cognition_implies_memory_unless_that_is_off(files):
    full = files.seed("cognition: Full").settings
    assert full.memory.mechanisms and full.cognition.memory and full.cognition.metaprompts == tuple(Event)
    assert files.seed("cognition: {memory: true, mechanisms: false}").settings.memory.mechanisms is None
    assert files.seed("cognition: light").settings.memory is None
    project = files.load(seed=SEED + "cognition: full\nmemory: false")
    assert project.seeds["post"].settings.memory is None
    assert "no exchange is stored" in str(project.warnings[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_soul_is_read_with_its_front_matter_and_siblings(files, encoding):
    parts = {"Soul.md": SOUL, "style.MD": "No puns.", "memory/index.md": "Ovens: two.", "examples/a.md": "Morning!"}
    for name, text in parts.items():
        files.put(f"mabel/{name}", text.replace("\n", "\r\n").encode(encoding))
    seed = files.seed("soul: ../mabel\npersonality: {openness: 0.1}")

    text = seed.settings.soul.text
    places = [text.index(words) for words in ("baker", "I love rye.", "No puns.", "Ovens", "Morning!", "allergens")]
    assert places == sorted(places) and "hexaco" not in text and "\r" not in text
    character = seed.settings.character
    assert character.traits == Traits(honesty_humility=0.2, openness=0.1)
    assert (seed.name, character.manner, character.manners) == ("Mabel", "floury", ("floury", "calm"))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("---\nhexaco: {openness: 2}\n---\nHi", "`hexaco.openness`"),
        ("---\nhexaco: {opennes: 1}\n---\nHi", "Did you mean `openness`?"),
        ("---\nrole: a: b\n---\nHi", "in quotes"),
        ("---\nrole: baker\nHi", "never ends"),
        ("\n", "is empty"),
        ("x" * 200_001, "over 200 kB"),
        (b"caf\xe9 owner", "Save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_soul_is_refused(files, content, advice):
    files.put("seeds/SOUL.md", content)
    assert advice in files.fault(seed=SEED + "soul: SOUL.md")


def test_front_matter_that_is_not_applied_is_a_warning(files):
    files.put("seeds/SOUL.md", "---\nvoice: {provider: x}\nhardLimit: No\n---\nHi")
    voice, limit = map(str, files.load(seed=SEED + "soul: SOUL.md").warnings)
    assert "`voice.speak`" in voice and "Did you mean `hardLimits`?" in limit
