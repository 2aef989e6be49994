"""All state, in SQL. Each transition is a plain function of a `Tx`, and is the same on SQLite and on Postgres."""
