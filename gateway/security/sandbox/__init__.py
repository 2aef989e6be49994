"""JavaScript that nobody vouches for, run in V8 in a process of its own."""
