"""Seeds over HTTP, in OpenAI's chat completions format."""
