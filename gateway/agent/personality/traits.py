"""The six HEXACO traits, and what follows from them."""

from typing import NamedTuple, Self


class Band(NamedTuple):
    """The range in which a trait is unremarkable. Both ends belong to it."""

    low: float
    high: float


SEED_BAND = Band(0.3, 0.7)
AGENT_BAND = Band(0.35, 0.65)


class Traits(NamedTuple):
    """The six HEXACO traits. Each is from 0 to 1. The defaults are a seed's."""

    honesty_humility: float = 0.8
    emotionality: float = 0.5
    extraversion: float = 0.6
    agreeableness: float = 0.7
    conscientiousness: float = 0.8
    openness: float = 0.7

    def shifted(self, trait: str, delta: float) -> Self:
        # Rounded, so that a shift and its opposite end exactly on the edge of a band again.
        return self._replace(**{trait: min(1.0, max(0.0, round(getattr(self, trait) + delta, 9)))})

    @property
    def behaviour(self) -> dict[str, float]:
        """The derived behaviour traits and the six raw ones, under Wunderland's names."""
        _, e, x, a, c, o = self
        return {
            "humor_level": 0.5 * x + 0.3 * o,
            "verbosity_level": 0.5 * x + 0.3 * o,
            "formality_level": 0.6 * c + 0.2 * (1 - x),
            "assertiveness_level": 0.4 * (1 - a) + 0.3 * x,
            "empathy_level": 0.5 * a + 0.3 * e,
            "creativity_level": 0.6 * o + 0.2 * x,
            "detail_orientation": 0.7 * c + 0.2 * (1 - o),
            "risk_tolerance": 0.4 * (1 - c) + 0.3 * o,
            **{f"hexaco_{name}": value for name, value in self._asdict().items()},
        }

    def guidance(self, band: Band = SEED_BAND) -> list[str]:
        """A line for each trait that is outside the band."""
        return [
            high if value > band.high else low
            for value, (high, low) in zip(self, _GUIDANCE, strict=True)
            if not band.low <= value <= band.high
        ]


MIDDLING = Traits(0.5, 0.5, 0.5, 0.5, 0.5, 0.5)

UPSTREAM_NAMES = {"honesty": "honesty_humility", "honestyHumility": "honesty_humility"}
"""How agent.config.json and soul files spell the first trait."""

# For a high and a low value, in the order of the traits. Each is about wording, and none about what to do.
_GUIDANCE = (
    (
        "Be candid and modest: say plainly what you do not know, and do not flatter.",
        "Be tactical in how you put things: lead with what will persuade, while staying truthful.",
    ),
    (
        "Let feeling show, and acknowledge how the other person may feel.",
        "Stay composed and matter-of-fact, even when the subject is charged.",
    ),
    (
        "Be outgoing: speak with energy, and keep the conversation going.",
        "Be reserved: say what is needed, and leave out the small talk.",
    ),
    (
        "Be obliging: use a warm and patient voice, and look for common ground.",
        "Be challenging: question weak claims, and say so directly when you disagree.",
    ),
    (
        "Be meticulous: answer in an orderly way, and get the details right.",
        "Keep it loose: answer informally, with the gist before any detail.",
    ),
    (
        "Be inventive: bring in fresh angles and unexpected comparisons.",
        "Be conventional: prefer familiar terms and proven ideas.",
    ),
)


# Upstream's presets also choose a security level and tools, and ours never do.
PRESETS = {
    "research-assistant": Traits(0.9, 0.3, 0.4, 0.7, 0.95, 0.85),
    "personal-assistant": Traits(0.8, 0.6, 0.75, 0.85, 0.8, 0.7),
    "data-analyst": Traits(0.9, 0.2, 0.4, 0.6, 0.9, 0.8),
    "creative-writer": Traits(0.7, 0.8, 0.7, 0.6, 0.5, 0.98),
    "customer-support": Traits(0.8, 0.7, 0.6, 0.95, 0.85, 0.5),
    "ai-receptionist": Traits(0.85, 0.5, 0.65, 0.95, 0.9, 0.5),
    "code-reviewer": Traits(0.95, 0.2, 0.3, 0.5, 0.98, 0.7),
    "devops-assistant": Traits(0.85, 0.2, 0.5, 0.6, 0.9, 0.75),
    "security-auditor": Traits(0.98, 0.15, 0.25, 0.3, 0.99, 0.6),
    "helpful-assistant": Traits(0.85, 0.5, 0.6, 0.8, 0.85, 0.65),
    "creative-thinker": Traits(0.7, 0.6, 0.7, 0.6, 0.5, 0.95),
    "analytical-researcher": Traits(0.9, 0.3, 0.4, 0.6, 0.95, 0.8),
    "empathetic-counselor": Traits(0.85, 0.75, 0.55, 0.9, 0.7, 0.7),
    "decisive-executor": Traits(0.6, 0.3, 0.75, 0.45, 0.85, 0.55),
}


def preset_name(written: str) -> str:
    """In our spelling. Upstream writes the last five as HELPFUL_ASSISTANT and so on."""
    return "-".join(written.lower().replace("_", " ").split())


# The persona's named moods. They are called manners here, to tell them from the PAD state.
NEUTRAL = "neutral"

_TONES = {
    "focused": "Keep to the task at hand, and be concise.",
    "empathetic": "Show that you understand the person's situation before you go on.",
    "curious": "Show interest, and ask a question where it would help.",
    "analytical": "Reason in clear steps, and say what each rests on.",
    "creative": "Be playful with words and ideas.",
    "assertive": "Speak with confidence, and give a clear recommendation.",
    "frustrated": "Say frankly that this is proving hard, and stay polite.",
}


def default_manner(traits: Traits) -> str:
    strengths = {
        "creative": traits.extraversion,
        "focused": traits.conscientiousness,
        "empathetic": traits.agreeableness,
        "curious": traits.openness,
    }
    return next((manner for manner, trait in strengths.items() if trait > 0.7), NEUTRAL)


def allowed_manners(traits: Traits) -> tuple[str, ...]:
    withheld = {"assertive": traits.honesty_humility >= 0.5, "frustrated": traits.emotionality <= 0.7}
    return NEUTRAL, *(manner for manner in _TONES if not withheld.get(manner))


def sensitivity(traits: Traits) -> float:
    """How strongly the persona takes on other people's feelings."""
    return 0.3 + 0.7 * traits.emotionality


def tone(manner: str) -> str | None:
    """A soul may name moods of its own, which speak for themselves."""
    return None if manner == NEUTRAL else _TONES.get(manner, f"Your present mood is {manner}.")
