"""Modes, covariance functions, the Langevin model and its check."""
