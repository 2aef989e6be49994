"""`agency()`: a program's agents, working by one of the strategies."""
