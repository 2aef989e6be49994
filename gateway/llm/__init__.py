"""Models: hosted, embedded, and the media that they read."""
