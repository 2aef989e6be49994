"""Tools that a seed makes for itself: forging, testing, judging, running, promoting and sharing them."""
