"""`seedgate test`: conversations in YAML that run through the real loop and guard, and touch nothing real."""
