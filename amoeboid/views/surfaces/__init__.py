"""Shapes through time."""
