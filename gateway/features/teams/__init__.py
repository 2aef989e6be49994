"""Teams of agents: the seven strategies, and `launch_agency`."""
