"""Python functions as tools: their schemas, their arguments, and running them."""
