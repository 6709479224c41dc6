"""The t-SNE comparison, and rhythms."""

from amoeboid.views.states.rhythms import ARTEFACTS
from amoeboid.views.states.tsne import TSNE

__all__ = ["ARTEFACTS", "TSNE"]
