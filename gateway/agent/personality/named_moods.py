"""The persona's named moods. They are called manners here, to tell them from the PAD state."""

from gateway.agent.personality.traits import Traits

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
