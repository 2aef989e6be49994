"""Turns that no message began: schedules, webhooks and autonomous posts."""
