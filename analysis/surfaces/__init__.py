"""Meshes, label images and outlines to shape variables."""

from .acquisition import Acquisition, Source, by_frame
from .axis import READING, about_given_axis, in_lab_frame, why_no_axis
from .boundary import Boundary, closed_outline
from .collection import IN_TABLE, Collection, kept_apart
from .correction import correct_axis
from .label_files import NUMPY, PNG, LabelArray, Labels, Opener, is_movie, open_labels
from .labels import read_labels, unlinked_labels
from .masks import Mask
from .playback import Likeness, find_cell, likeness, one_cell
from .polarity import body_frames
from .preview import basis_at, template
from .reading import MESH_SUFFIXES, read_meshes, read_outlines
from .rois import AREAS, is_roi, open_roi, read_rois, unlinked_rois
from .shape import SUDDEN_TURN, ShapeOptions, shape
from .tiff import Calibration, LabelTiff, TiffStack, open_tiff, stated_length
from .unlinked import Match, Unlinked
