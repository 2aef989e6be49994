"""The console: a chat with each seed and an inbox of approvals, and the HTTP port that serves them."""
