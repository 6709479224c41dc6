"""Which cells are asked about, which they may answer to, and how close two are when they touch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import Array, InputError, Options, Tracks, UnsuitableData, option
from ..inference import Replication
from ..kinematics import moments_of, nearest_distances
from ..parts import group_labels
from ..quality import diagnose, repaired
from .bodies import closest_approach

ALL = "all"
SAMPLED_POINTS = 50_000
OVER_CLOSEST, OF_SPACING = 1.5, 0.75


@dataclass(frozen=True, kw_only=True)
class PairOptions(Options):
    between: tuple[str, ...] = option(
        (),
        "Between",
        "Two kinds of cell, as A,B: how A responds to B. They are values of the column type, or the names of groups. "
        "If empty: all cells to all.",
    )
    contact_distance: float | None = option(
        None,
        "Contact distance",
        "Between the centres of cells that touch, in the tracks' unit. If empty, it is taken from their spacing.",
        low=1e-12,
        high=1e12,
    )
    kinds_from: str | None = option(
        None, "Kinds from", "The column or grouping that names the kinds, if several could.", advanced=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.between) not in (0, 2):
            raise InputError("Between (between) takes two kinds of cell, as A,B. Within one kind, give it twice: A,A.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Pairing:
    """All cells of the movies, `repaired`, with the parts that they play. For a group, only its members respond.

    Attributes
    ----------
    responds, target : masks of the tracks of kind A and of kind B. A track may be both, or neither.
    cell : for each track, a number that the pieces of one cell share.
    names : those of A and B, or "all".
    """

    tracks: Tracks
    responds: Array
    target: Array
    cell: Array
    names: tuple[str, ...]
    given_distance: float | None = None

    @classmethod
    def of(cls, tracks: Tracks, options: PairOptions) -> "Pairing":
        """Raises `UnsuitableData` if cells cannot be paired, or if a kind has none."""
        if not tracks.provenance.shared_clock:
            raise UnsuitableData(
                "This analysis needs cells filmed together, and these files do not say in which frame each track "
                "starts. Export that too."
            )
        whole, members = tracks.among or (tracks, np.ones(len(tracks.cells), bool))
        names, diagnosis = options.between or (ALL, ALL), diagnose(whole)
        responds, target = kinds_of(whole, names, options.kinds_from)
        kept = np.logical_or.reduceat(diagnosis.measured, whole.starts[:-1])
        responds, target = (responds & members)[kept], target[kept]
        if not (responds.any() and target.any()):
            raise UnsuitableData(f"No cell here is of the kind {names[int(responds.any())]}.")
        return cls(
            tracks=repaired(whole),
            responds=responds,
            target=target,
            cell=diagnosis.cell[kept],
            names=names,
            given_distance=options.contact_distance,
        )

    @cached_property
    def moment(self) -> Array:
        """For each row, a number that one frame of one movie shares."""
        return moments_of(self.tracks)

    @cached_property
    def replication(self) -> Replication:
        """Of the tracks that respond, in their order."""
        own = self.tracks if self.responds.all() else self.tracks.take_cells(self.responds)
        return Replication.of(own, self.cell[self.responds])

    @property
    def contact_distance(self) -> float:
        return self.given_distance or self._derived[0]

    @property
    def notes(self) -> tuple[str, ...]:
        """The sentence that states a contact distance which was not given."""
        if self.given_distance:
            return ()
        distance, source = self._derived
        return (
            f"The contact distance was taken as {distance:g} {self.tracks.length_unit}: {source}. "
            "If you know how far apart the centres of touching cells are, give that.",
        )

    @cached_property
    def spacing(self) -> Array:
        """Distances from cells to their nearest, of any kind, in a sample of the frames."""
        shared = np.flatnonzero(np.bincount(self.moment) > 1)
        rows = np.isin(self.moment, shared[:: len(self.moment) // SAMPLED_POINTS + 1])
        found = nearest_distances(self.tracks.position[rows], self.moment[rows]) if len(shared) else np.zeros(0)
        if not found.any():
            raise UnsuitableData("This analysis needs cells filmed together: several in the same frames of one movie.")
        return found[found > 0]

    @cached_property
    def _derived(self) -> tuple[float, str]:
        if closest := closest_approach(self.spacing, self.tracks.dimensions):
            distance = OVER_CLOSEST * closest
            source = f"{OVER_CLOSEST} times the closest that cells come"
        else:
            distance = OF_SPACING * np.median(self.spacing)
            source = f"{OF_SPACING} of the usual distance to the nearest cell, since the tracks show no size of a cell"
        return float(f"{distance:.2g}"), source


def kinds_of(tracks: Tracks, names: tuple[str, ...], column: str | None) -> list[Array]:
    """A mask of the tracks for each name. Its column is `type` if that has it, or else the only one that does."""
    known = {}
    for name in [column] if column else tracks.texts:
        try:
            known[name] = group_labels(tracks, name)
        except InputError:  # too many values to be kinds
            if column:
                raise
    masks = []
    for name in names:
        having = [own for own, labels in known.items() if name in labels.categories]
        having = [own for own in having if set(names) <= set(known[own].categories)] or having
        if len(having) > 1 and "type" not in having:
            raise InputError(
                f"{' and '.join(having)} each have a kind {name!r}. Choose one as Kinds from (kinds_from)."
            )
        if having:
            masks.append(np.asarray(known["type" if "type" in having else having[0]] == name))
        elif name == ALL:
            masks.append(np.ones(len(tracks.cells), bool))
        else:
            choices = "; ".join(f"{own}: {', '.join(labels.categories)}" for own, labels in known.items())
            advice = f"Choose from these ({choices})." if known else "Add a column type to the table, or define groups."
            raise UnsuitableData(f"No cell here is of the kind {name!r}. {advice}")
    return masks
