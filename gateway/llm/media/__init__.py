"""Files and speech: from an attachment's bytes to what a model can read, and from an answer to audio."""
