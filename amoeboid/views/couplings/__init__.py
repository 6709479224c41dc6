"""Second, third and fourth order, and trends."""
