"""The two ways to the loop: `direct`, with no store, and `host`, through the gateway's own worker."""
