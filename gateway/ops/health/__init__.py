"""The present state of every part of a gateway, as the overview, `seedgate status` and `/metrics` show it."""
