"""Figures as values, and how they are drawn on screen and for print."""
