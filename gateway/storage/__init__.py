"""All that is kept: the database, the queue, the audit chain, backups and telemetry."""
