"""What keeps a path or an address that a model chose away from the machine's own files and network."""
