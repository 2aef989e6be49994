"""A seed's character at work: its tone, its mood, what it makes of people, and how far it may change itself."""

from gateway.config.built_ins import BuiltIn
from gateway.features import NO_OPEN_WORK, Delete, Feature, Middleware, Table, impersonal

FEATURE = Feature(
    __name__,
    built_ins=[
        BuiltIn("adapt_personality", __name__, lambda seed: seed.learning.mode != "off" and seed.learning.traits)
    ],
    tables=[
        impersonal("MoodRow", "numbers", past_times=["decayed_at"], cleared_by_new=True),
        Table("Rapport", Delete("person"), Delete("updated_at"), NO_OPEN_WORK, cleared_by_new=True),
        Table("Imprint", Delete("person"), Delete("created_at"), NO_OPEN_WORK, cleared_by_new=True),
        Table("Adaptation", Delete("person"), Delete("created_at"), NO_OPEN_WORK, cleared_by_new=True),
    ],
    middleware=[Middleware(70, "personality", "tone:apply")],
    after_turn="reflection:reflect",
    status="tone:status",
)
