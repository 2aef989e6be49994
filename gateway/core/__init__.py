"""The vocabulary that every other part shares: time, people, addresses, settings and secrets."""
