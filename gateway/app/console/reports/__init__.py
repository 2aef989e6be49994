"""The operator's pages. Each is one read of the database, bounded however much that holds."""
