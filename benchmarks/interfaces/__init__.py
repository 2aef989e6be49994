"""Times every kind of work through every interface."""
