"""One dataset's folder: the files as uploaded, the history of how they are read and cleaned, and their jobs."""

import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import BaseFileLock, FileLock

from amoeboid.analysis import InputError, Provenance, Tracks
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.parts import NO_CONDITION
from amoeboid.analysis.readers import ReadOptions, summarise
from amoeboid.project import Project, Revision, attachments_named, is_project
from amoeboid.storage import read_tracks, write_tracks
from amoeboid.version import VERSION
from amoeboid.views.appearance import Appearance
from amoeboid.workspace.files import fingerprint, patiently, read_json, remove_folder, replacing, write_json
from amoeboid.workspace.following import Rereading
from amoeboid.workspace.history import Conflict, Reading, Version, merge, same
from amoeboid.workspace.job import Job
from amoeboid.workspace.memory import kept_until_idle
from amoeboid.workspace.migration import upgraded
from amoeboid.workspace.shapes import fetched, filed
from amoeboid.workspace.uploads import is_zip, move_in, names_under

MOST_UPLOAD_BYTES = 8 * 2**30
MOST_PATH_PARTS = 20
ATTACHMENTS = "attachments"
INCOMING = "incoming"
DELETED = "deleted"  # beside `datasets`, for those that can be restored
EVERYONE = "*"  # with an account
PROJECT_IS_READ = (
    "A project has been read and calibrated already, so its files, units and conditions cannot be changed. To change "
    "them, upload the original files, or the tidy table from Export, as a new dataset."
)


class DatasetChanged(RuntimeError):
    """The tracks that a job was to read have been replaced. An undo may bring them back."""


@dataclass(kw_only=True)
class Record:
    """What dataset.json holds. Until it has a version, the dataset is an upload that waits for confirmation."""

    name: str
    owner: str
    created: float
    demo: str = ""
    versions: list[Version] = field(default_factory=list)
    head: int = 0  # the version in force
    readings: dict[str, Reading] = field(default_factory=dict)  # by the `imported` of the versions that share each
    draft: Reading | None = None  # the next reading, while it is being edited
    drafts_saved: int = 0  # so that a page can tell whether it shows the latest
    current: str = ""  # the id of the tracks that analyses see
    summary: dict[str, Any] = field(default_factory=dict)  # of those
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # per user and analysis, the options last used
    images: dict[str, dict[str, Any]] = field(default_factory=dict)  # by movie; see `images.py`
    shared_with: list[str] = field(default_factory=list)  # account ids, or EVERYONE
    appearance: Appearance = field(default_factory=Appearance)  # no part of a version, since no result rests on it

    def is_shared_with(self, user: str) -> bool:
        return user in self.shared_with or EVERYONE in self.shared_with

    def settings_of(self, user: str) -> dict[str, dict[str, Any]]:
        """A colleague starts from the owner's."""
        return self.settings.get(user, self.settings.get(self.owner, {}))

    def version(self, number: object) -> Version:
        if not isinstance(number, int) or not 0 <= number < len(self.versions):
            raise InputError("This dataset has no such version.")
        return self.versions[number]

    @property
    def imported(self) -> str:
        """The id of the tracks as read; empty until the upload is confirmed."""
        return self.versions[self.head].imported if self.versions else ""

    @property
    def reading(self) -> Reading:
        return self.readings.get(self.imported, {})

    @property
    def revision(self) -> Revision:
        return self.versions[self.head].revision if self.versions else Revision()

    @property
    def next_reading(self) -> Reading:
        return self.reading if self.draft is None else self.draft

    def save_draft(self, reading: Reading) -> None:
        self.drafts_saved += not same(reading, self.next_reading)
        self.draft = None if same(reading, self.reading) else reading


@dataclass(frozen=True)
class Dataset:
    """Every change is made under the lock, and takes effect when dataset.json is replaced, in one step."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def exists(self) -> bool:
        return (self.folder / "dataset.json").exists()

    @property
    def lock(self) -> BaseFileLock:
        return FileLock(self.folder / "dataset.lock")

    @property
    def record(self) -> Record:
        stored = read_json(self.folder / "dataset.json")
        if stored is None:
            raise InputError("This dataset has been deleted.")
        stored = upgraded(stored, self.files)
        stored["versions"] = [Version(**version) for version in stored.get("versions", ())]
        stored["appearance"] = Appearance(**stored.get("appearance", {}))
        return Record(**stored)

    @contextmanager
    def editing(self) -> Iterator[Record]:
        with self.lock:
            record = self.record
            before = record.current
            yield record
            write_json(self.folder / "dataset.json", record)
            if record.current != before and before not in record.readings:
                with suppress(OSError):  # cleaned tracks can be made again; tracks as read are kept for undoing
                    self._tracks_path(before).unlink()

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def incoming(self) -> Path:
        """For folders that are needed for a while. One that is a day old is removed."""
        (self.folder / INCOMING).mkdir(exist_ok=True)
        return self.folder / INCOMING

    def file_names(self, within: str = "files") -> list[str]:
        return names_under(self.folder / within)

    def stamps(self, names: Iterable[str]) -> dict[str, int]:
        """What tells these files from any that had their names in a discarded draft."""
        try:
            return {name: self.file(name).stat().st_mtime_ns for name in names}
        except FileNotFoundError:
            raise Conflict from None

    def file(self, name: str, within: str = "files") -> Path:
        """Where an uploaded file of this relative name belongs. It cannot be outside the dataset."""
        parts = PurePosixPath(name).parts
        unsafe = any(part in ("..", "/") or set(part) & set("\\:\0") or len(part.encode()) > 255 for part in parts)
        if unsafe or not 0 < len(parts) <= MOST_PATH_PARTS:
            raise InputError(f"{name!r} cannot be used as a file name. Rename the file.")
        return self.folder.joinpath(within, *parts)

    def is_project(self, reading: Reading) -> bool:
        return len(files := reading.get("files", ())) == 1 and is_project(self.file(files[0]))

    def receive(self, name: str, pieces: Iterable[bytes], drop: str = "") -> None:
        """Add a file to the draft. One that is part of a `drop` waits for `add_drop`."""
        self._write(name, pieces, _drop_folder(own := drop or secrets.token_hex(12)))
        if not drop:
            self.add_drop(own, 1)

    @contextmanager
    def whole_drop(self, drop: str, size: int) -> Iterator[tuple[Path, list[str]]]:
        """A drop's folder and the names in it, if all `size` files have arrived. What is left there is cleared away."""
        arrived = self.folder / _drop_folder(drop)
        try:
            if len(names := names_under(arrived)) != size:
                raise InputError("The upload was cut short. Try it again.")
            yield arrived, names
        finally:
            remove_folder(arrived)

    def add_drop(self, drop: str, size: int) -> None:
        """Add the `size` files of a drop to the draft: all, or none."""
        with self.whole_drop(drop, size) as (arrived, names), self.editing() as record:
            if self.is_project(reading := record.next_reading):
                raise InputError(PROJECT_IS_READ)
            files = {*reading.get("files", ()), *move_in(arrived, names, self.files)}
            if files != set(reading.get("files", ())) and record.summary.get("format") == Provenance.format:
                # The reader passes over our own tidy table once other tracks lie beside it.
                in_use = {name: {"left_out": False} for name in record.summary["files"] if not is_zip(name)}
                reading = merge({}, reading, {"design": in_use}, insist=True)
            record.save_draft(reading | {"files": sorted(files)})

    def attach(self, name: str, pieces: Iterable[bytes], within: str = ATTACHMENTS) -> str:
        """Receive a file under a name that starts with its hash, and return that name."""
        path = self._write(name, pieces, arrived := _drop_folder(secrets.token_hex(12)))
        with path.open("rb") as file:
            hashed = f"{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}-{path.name}"
        patiently(lambda: path.rename(self.file(hashed, arrived)))
        with self.lock:
            (hashed,) = move_in(self.folder / arrived, [hashed], self.folder / within)
        remove_folder(self.folder / arrived)
        return hashed

    def edit_draft(self, base: Reading, mine: Reading) -> Record:
        """Make in the draft the changes that a page made to `base`, which is what it last saw."""
        with self.editing() as record:
            reading = merge(base, mine, record.next_reading)
            ReadOptions.of(reading.get("options", {}))
            if self.is_project(reading) and not same(reading, record.next_reading):
                raise InputError(PROJECT_IS_READ)
            record.save_draft(reading)
        return record

    def discard_draft(self, seen: int) -> None:
        """Its new files go with it, so the page must have `seen` the latest."""
        with self.editing() as record:
            if record.drafts_saved != seen:
                raise Conflict
            record.save_draft(record.reading)
        with self.lock:
            record = self.record
            used = {name for own in (*record.readings.values(), record.next_reading) for name in own.get("files", ())}
            spellings = set(map(str.casefold, used))
            for name in self.file_names():
                if name.casefold() not in spellings:
                    patiently(self.file(name).unlink)
                    with suppress(OSError):
                        os.removedirs(self.file(name).parent)

    def adopt(self, record: Record, project: Project, tracks_id: str, reading: Reading) -> None:
        """While `editing`: commit freshly read tracks, with the revision and the settings that they bring."""
        self._store(tracks_id, project.imported)
        for name, content in project.attachments.items():
            self._write(name, [content], ATTACHMENTS)
        record.readings[tracks_id] = reading
        if not record.versions:  # so that a project's own cleaning can be undone
            record.appearance = project.appearance
            self._commit(record, tracks_id, Revision())
        self._commit(record, tracks_id, project.revision)
        record.settings.setdefault(record.owner, {}).update(project.settings)
        record.save_draft(reading)

    def in_full(self, revision: Revision) -> Revision:
        """A version's revision names its structures' shapes by id. This one holds them, and can be applied."""
        return fetched(self.folder, revision)

    def merged(self, record: Record, revision: Revision, seen: int) -> Revision:
        """The revision in force, with the changes that a page made to version `seen`."""
        base = record.version(seen)
        sides = [base.revision, revision]
        if base.imported != record.imported:
            rereading = Rereading(self.tracks(base.imported), self.tracks(record.imported))
            sides = [rereading.revision(self.in_full(side)) for side in sides]
        merged = merge(*(asdict(filed(self.folder, side)) for side in (*sides, record.revision)))
        return Revision(**merged | {"cleaning": Cleaning.of(merged.get("cleaning", {})).changed()})

    def revise(self, revision: Revision, seen: int | None = None) -> None:
        """Commit a cleaning, an axis correction, groups or a structure, which a page made of version `seen`."""
        with self.editing() as record:
            revision = self.merged(record, revision, record.head if seen is None else seen)
            cells = self.tracks(record.imported).cells
            for new in (own for own in revision.axis_corrections if own not in record.revision.axis_corrections):
                if not ((cells["movie"] == new["movie"]) & (cells["cell"] == new["cell"])).any():
                    raise Conflict  # it would do nothing: its movie has been renamed or left out
            self._commit(record, record.imported, revision)

    def restyle(self, base: Appearance, mine: Appearance) -> None:
        """Make the changes that a page made to `base`, which is what it last saw."""
        with self.editing() as record:
            conditions = [name or NO_CONDITION for name in self.tracks(record.imported).conditions]
            if not {*mine.order, *mine.names, *mine.colours} <= set(conditions):
                raise Conflict
            record.appearance = Appearance(**merge(*map(asdict, (base, mine, record.appearance)))).checked(conditions)

    def go_back(self, number: int, seen: int) -> None:
        """Put any version in force, if the page has `seen` the one that is. Edits in the draft stay there."""
        with self.editing() as record:
            if record.head not in (seen, number):
                raise Conflict
            base, draft = record.reading, record.next_reading
            self._put_in_force(record, number)
            record.save_draft(merge(base, draft, record.reading, insist=True))
            record.drafts_saved += 1

    def _commit(self, record: Record, imported: str, revision: Revision) -> None:
        revision = filed(self.folder, revision)
        if imported != record.imported or not same(revision, record.revision):
            parent = record.head if record.versions else None
            record.versions.append(Version(imported=imported, parent=parent, time=time.time(), **asdict(revision)))
            self._put_in_force(record, len(record.versions) - 1)

    def _put_in_force(self, record: Record, number: int) -> None:
        version, before = record.version(number), record.imported
        imported = self.tracks(version.imported)
        tracks = self.in_full(version.revision).apply(imported)
        if version.imported != before:
            rereading, every_nth = Rereading(self.tracks(before), imported), version.cleaning.get("every_nth", 1)
            record.images = rereading.images(record.images)
            for own in record.settings.values():
                own.update({name: rereading.options(options, every_nth) for name, options in own.items()})
            record.appearance = rereading.appearance(record.appearance) if before else record.appearance
        gone = record.revision.groups.keys() - version.groups.keys()
        for options in (options for own in record.settings.values() for options in own.values()):
            if options.get("group_by") in gone:
                del options["group_by"]
            if options.get("structure") in record.revision.structures.keys() - version.structures.keys():
                del options["structure"]
                options.pop("bands", None)
        untouched = version.revision == Revision()
        record.current = version.imported if untouched else fingerprint([version.imported, asdict(version.revision)])
        record.head, record.summary = number, describe_tracks(tracks)
        self._store(record.current, tracks)

    def job(self, spec: Mapping[str, Any]) -> Job:
        """Another version may compute other numbers, so it shares no job with this one."""
        return Job(self.folder / "jobs" / fingerprint([VERSION, spec]))

    def jobs(self) -> list[Job]:
        return [Job(folder) for folder in (self.folder / "jobs").glob("[!.]*")]

    def tracks(self, tracks_id: str = "") -> Tracks:
        """The current tracks, or those with this id."""
        try:
            return _load_tracks(self._tracks_path(tracks_id or self.record.current))
        except FileNotFoundError:
            raise DatasetChanged from None

    def project(self, settings: Mapping[str, dict[str, Any]]) -> Project:
        record = self.record
        named = {name for options in settings.values() for name in attachments_named(options).values()}
        attached = {
            name: self.file(name, ATTACHMENTS).read_bytes() for name in self.file_names(ATTACHMENTS) if name in named
        }
        return Project(
            imported=self.tracks(record.imported),
            revision=self.in_full(record.revision),
            settings=settings,
            attachments=attached,
            appearance=record.appearance,
        )

    def remember(self, user: str, settings: dict[str, dict[str, Any]]) -> None:
        if fingerprint(self.record.settings_of(user)) != fingerprint(settings):
            with suppress(OSError), self.editing() as record:  # on a full disk, stored pages must still open
                record.settings[user] = settings

    def _write(self, name: str, pieces: Iterable[bytes], within: str) -> Path:
        path = self.file(name, within)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.writelines(pieces)
        return path

    def _store(self, tracks_id: str, tracks: Tracks) -> None:
        if not self._tracks_path(tracks_id).exists():
            with replacing(self._tracks_path(tracks_id)) as file:
                write_tracks(file, tracks)

    def _tracks_path(self, tracks_id: str) -> Path:
        return self.folder / f"tracks-{tracks_id}.zip"


def every_dataset(home: Path, within: str = "datasets") -> list[tuple[Dataset, Record]]:
    found = []
    for path in home.glob(f"{within}/[!.]*/dataset.json"):
        with suppress(InputError):  # deleted meanwhile
            found.append((dataset := Dataset(path.parent), dataset.record))
    return found


def _drop_folder(drop: str) -> str:
    if not re.fullmatch("[0-9a-f]{1,32}", drop):
        raise InputError("A drop is named by up to 32 hexadecimal digits.")
    return f"{INCOMING}/{drop}"


@kept_until_idle(2)
def _load_tracks(path: Path) -> Tracks:
    """Safe to cache: a file's name is the hash of what made it."""
    return read_tracks(path)[0]


def describe_tracks(tracks: Tracks) -> dict[str, Any]:
    timed = bool(tracks.cells["frame_interval"].notna().all())
    return summarise(tracks) | {"simulated": tracks.provenance.simulated, "timed": timed}
