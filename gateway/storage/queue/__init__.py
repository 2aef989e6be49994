"""Who does what: leases, and the queue of turns."""
