"""Cells with a polarity axis: a linear model of each sector, and the paths that follow from them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ... import Array, Tracks
from ...kinematics import TH, V0, V1, BodyMotion, Sector, Variable, lab_motion
from ...quality import Filming, diagnose
from ..fitted import FittedModel, SectorModel
from .support import fit_supported


class LinearModel(FittedModel):
    name = "linear model"

    def fit_sector(self, sector: Sector) -> SectorModel:
        return fit_supported(sector, self.options)

    @cached_property
    def _known(self) -> Array:
        return np.isfinite(np.hstack([self.sectors[0].w, self.sectors[1].w])).all(axis=1)

    @cached_property
    def filming(self) -> Filming:
        """The fit takes jolts and smoothing for the cells' own motion, and its paths have no lab axes."""
        return replace(diagnose(self.tracks).filming, axes=None, filters=None, uneven=None, jolts=None)

    @property
    def stretch(self) -> Array:
        """A path ends wherever the data lack a step or a turn."""
        return np.append(0, np.cumsum(~self._known)[:-1])

    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        """Sectors 0 and 1 give each step and turn in the cell's frame. Nothing moves during a gap."""
        velocities: dict[Variable, Array] = {}
        for m in (0, 1):
            # A variable that never varies is not fitted, and keeps its measured values.
            measured = np.nanmean(self.sectors[m].w, axis=0) if like else self.sectors[m].w.T
            velocities.update(zip(self.sectors[m].velocities, measured, strict=True))
            velocities.update(zip(self[m].sector.velocities, self[m].draw(rng, 1, like)[1][0].T, strict=True))
        known = like.has_step if like else self._known
        motion = BodyMotion(*(np.where(known, velocities[v], 0)[:-1] for v in (V0, V1, TH)))
        if self.tracks.dimensions == 3:
            return lab_motion(motion, np.zeros(3), np.eye(3), 1.0).centroid
        path = np.append(0, (motion.v0 + 1j * motion.v1) * np.exp(1j * (motion.th.cumsum() - motion.th / 2))).cumsum()
        return np.column_stack([path.real, path.imag])
