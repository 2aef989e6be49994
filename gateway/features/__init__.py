"""What a seed can be given. Each feature declares itself once, and `registry` lists them."""
