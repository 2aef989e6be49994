"""A seed's character at work: its tone, its mood, what it makes of people, and how far it may change itself."""
