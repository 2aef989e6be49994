"""A seed's documents, and the passages of them that a turn is shown."""
