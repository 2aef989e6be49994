"""A message's way from an account to its answer."""
