"""`wopt train` with no options: look at the data, make a plan, and boost trees by it."""
