"""Pages about what surrounds a cell."""
