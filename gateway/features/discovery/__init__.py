"""Tells the model of its skills, and picks the few tools that a request needs out of hundreds."""
