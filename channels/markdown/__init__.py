"""One Markdown tree: model text is parsed once, and every platform renders from the result."""
