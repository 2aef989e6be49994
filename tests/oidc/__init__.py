"""A real OpenID Connect provider, for the console's sign-in."""
