"""The console's chat. Its platform is a store of messages, which the gateway keeps and browsers read."""
