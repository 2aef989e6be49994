"""What an operator does to a project: doctor, reload, restore, import and privacy requests."""
