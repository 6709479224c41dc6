"""The Langevin page."""
