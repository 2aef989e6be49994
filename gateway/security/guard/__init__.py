"""The guard: a pure function from a call and its facts to a verdict with reasons."""
