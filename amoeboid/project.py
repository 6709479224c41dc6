"""A project: tracks as they were read, their cleaning, and each analysis's options, in one file."""

import base64
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from amoeboid.analysis import InputError, Tracks
from amoeboid.analysis.cleaning import Cleaning, clean
from amoeboid.analysis.groups import NamedCut, with_saved_groups
from amoeboid.analysis.kinematics import APPROACH, DISTANCE
from amoeboid.analysis.parts import NO_CONDITION
from amoeboid.analysis.readers import UNPACKED_BYTES, NewStructure, StructureSource, check_limit, read_shapes
from amoeboid.analysis.structures import Saved, Shape, with_shapes, with_structures
from amoeboid.analysis.surfaces import correct_axis
from amoeboid.storage import MANIFEST, read_tracks, write_tracks
from amoeboid.version import VERSION
from amoeboid.views.appearance import Appearance

SUFFIX = ".amoeboid"
# An option with this ending names a file.
FILE_OPTION = "_image"


@dataclass(frozen=True, kw_only=True)
class Revision:
    """What the user changed after reading, as JSON values: the fields of `Cleaning`, corrections of the axis,
    by its name each grouping of cells, as the fields of a `Cut` or of `Picks`, and each structure's shapes by movie."""

    cleaning: Mapping[str, Any] = field(default_factory=dict)
    axis_corrections: list[dict[str, Any]] = field(default_factory=list)
    groups: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    structures: Saved = field(default_factory=dict)

    def cleaned(self, tracks: Tracks) -> Tracks:
        return clean(correct_axis(tracks, self.axis_corrections), Cleaning.of(self.cleaning)).tracks

    def apply(self, tracks: Tracks) -> Tracks:
        """A group of cells may be a structure, and the distance to a structure may part cells into groups."""
        measures = [prefix + name for name in self.structures for prefix in (DISTANCE, APPROACH)]
        late = {name: own for name, own in self.groups.items() if any(m in own.get("measure", "") for m in measures)}
        tracks = with_saved_groups(self.cleaned(tracks), {n: own for n, own in self.groups.items() if n not in late})
        return with_saved_groups(with_structures(tracks, self.structures), late)

    def with_shapes(self, name: str, shapes: Mapping[str, Shape], adding: bool = False) -> "Revision":
        """With these shapes in the structure `name`, by movie."""
        own = with_shapes(self.structures.get(name := name.strip(), {}), shapes, adding)
        return replace(self, structures={**self.structures, name: own})

    def with_cut(self, cut: NamedCut) -> "Revision":
        """With a grouping by thresholds, which replaces one of the same name."""
        if picked := [name for name in cut.saved if "picked" in self.groups.get(name, {})]:
            raise InputError(
                f"The groups {picked[0]!r} were picked by hand. Choose another name, or remove them first."
            )
        return replace(self, groups={**self.groups, **cut.saved})

    def with_picks(self, name: str, groups: Mapping[str, Sequence[str]], measures: Sequence[str]) -> "Revision":
        """With these groups of `cell_key`s in the grouping `name`. Each replaces a group of the same name."""
        before = self.groups.get(name, {})
        if before and "picked" not in before:
            raise InputError(f"The groups {name!r} are defined by a threshold. Choose another name.")
        picked = {key: group for key, group in before.get("picked", {}).items() if group not in groups}
        measures = [*(before.get("measures", ()) if picked else ()), *measures]
        picked |= {key: group for group, keys in groups.items() for key in keys}
        if not picked:
            raise InputError("Pick some cells first.")
        return replace(
            self, groups={**self.groups, name: {"picked": picked, "measures": list(dict.fromkeys(measures))}}
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Project:
    """Opened on any machine, it gives the same numbers. `settings` holds, per analysis, the options that were set."""

    imported: Tracks
    revision: Revision = field(default_factory=Revision)
    settings: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    attachments: Mapping[str, bytes] = field(default_factory=dict)  # the files that settings name
    appearance: Appearance = field(default_factory=Appearance)

    @cached_property
    def tracks(self) -> Tracks:
        """The tracks after cleaning."""
        return self.revision.apply(self.imported)

    def styled(self, **look: Any) -> "Project":
        """The project with another `order`, `names` or `colours` for its conditions: see `Appearance`."""
        Appearance(**look).checked([name or NO_CONDITION for name in self.imported.conditions])
        return replace(self, appearance=replace(self.appearance, **look))

    def grouped(self, name: str, **cut: Any) -> "Project":
        """The project with a grouping by thresholds, for `group_by=name`. The keywords are the fields of `Cut`."""
        project = replace(self, revision=self.revision.with_cut(named := NamedCut.of(cut | {"name": name})))
        named.check_conditions(project.tracks)
        return project

    def with_structure(
        self, name: str, shape: str | None = None, file: StructureSource | None = None, **options: Any
    ) -> "Project":
        """The project with a structure, for `structure=name` and the measures `distance_to_NAME`, `approach_to_NAME`.

        Parameters
        ----------
        shape : as in "point 120,80 radius 15", "line 0,0 0,500" or "type = tumour"; or a column of distances.
        file : instead, a table of vertices, ImageJ ROIs or TIFF masks; or a DataFrame, or an array ([z,] y, x).
        **options : `movie` (by default every one), `kind` of a table's rows, `scale`, `z_scale` and `radius`.
        """
        shapes = read_shapes(self.imported, NewStructure.of(options | {"shape": shape}), file)
        project = replace(self, revision=self.revision.with_shapes(name, shapes))
        project.tracks  # noqa: B018 - so that a structure which cannot be measured is refused here
        return project

    @contextmanager
    def saved_options(self, analysis: str) -> Iterator[dict[str, Any]]:
        """An analysis's settings. One that names a file points to a copy of that attachment, never to the disk."""
        options = dict(self.settings.get(analysis, {}))
        with ExitStack() as stack:
            for option, name in attachments_named(options).items():
                if name not in self.attachments:
                    raise InputError(f"The project names {name!r} for {option}, but does not hold that file.")
                copy = Path(stack.enter_context(TemporaryDirectory()), Path(name).name)
                copy.write_bytes(self.attachments[name])
                options[option] = str(copy)
            yield options

    def write(self, file: IO[bytes]) -> None:
        extras = {"written_by": VERSION, "revision": asdict(self.revision), "settings": dict(self.settings)}
        attached = {name: base64.b64encode(content).decode() for name, content in self.attachments.items()}
        write_tracks(file, self.imported, {**extras, "attachments": attached, "appearance": asdict(self.appearance)})

    def save(self, path: str | PathLike[str]) -> None:
        with Path(path).open("wb") as file:
            self.write(file)


def attachments_named(options: Mapping[str, Any]) -> dict[str, str]:
    return {option: value for option, value in options.items() if option.endswith(FILE_OPTION) and value}


def is_project(path: Path) -> bool:
    if path.suffix.lower() == SUFFIX:
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def open_project(path: str | PathLike[str]) -> Project:
    """Read a project file that the dashboard or `Project.save` wrote."""
    path = Path(path)
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, size, UNPACKED_BYTES, "bytes unpacked")
        tracks, manifest = read_tracks(path)
        settings = {name: dict(options) for name, options in manifest["settings"].items()}
        attached = {name: base64.b64decode(text) for name, text in manifest["attachments"].items()}
        return Project(
            imported=tracks,
            revision=Revision(**manifest["revision"]),
            settings=settings,
            attachments=attached,
            appearance=Appearance(**manifest.get("appearance", {})),
        )
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {path.name}.") from None
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, AttributeError, EOFError, MemoryError) as error:
        raise InputError(f"{path.name} is damaged, or is no amoeboid project. Copy or export it again.") from error
