"""The console's chat. Its platform is a board of messages, which the gateway keeps and browsers read."""
