"""From a surface's keyword arguments to a `Setup`: a project, and what the program adds to it."""
