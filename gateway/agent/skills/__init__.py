"""SKILL.md folders: reading them, whether each can run here, and what a seed is told of them."""
