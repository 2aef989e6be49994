"""Runs queued turns through the loop, and makes each step of them durable."""
