"""Questions for reviewers. Each is a row: nothing waits in memory, and every change is one transaction."""
