"""Seeds that decide for themselves to post: a stimulus passes the observer, the writer and the publisher."""
