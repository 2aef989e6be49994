"""Agents, and what keeps people in charge of them. Internal: import from `seedgate`."""
