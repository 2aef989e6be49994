"""Posts that answer no message: schedules, webhooks, autonomous posts and `post_message`."""
