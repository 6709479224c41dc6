"""Are states and rhythms real? t-SNE and spectra against simulations (Low, section 4)."""

from .rhythms import DATA, MODEL, WHITE_NOISE, ArtefactOptions, artefacts
from .switching import ACTIVITY, LEAST_FRAMES, TWO_DIRECTIONS, TWO_GROUPS
from .tsne import GRID, TsneOptions, tsne
