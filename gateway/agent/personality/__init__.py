"""Traits, souls, moods and sentiment, as plain values and formulas. It knows no store and no model."""
