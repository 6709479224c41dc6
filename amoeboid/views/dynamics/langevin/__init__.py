"""The Langevin page."""

from amoeboid.views.dynamics.langevin.page import present
