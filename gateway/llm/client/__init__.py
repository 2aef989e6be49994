"""Language models, through the OpenAI SDK or litellm."""
