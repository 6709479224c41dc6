"""The route through which pages change datasets. assets/changes.js sends to it, in order, and notices what is lost.

A Dash callback does neither. Every request says what its page last saw, so that it is merged with what another tab did
meanwhile, or refused.
"""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, request

from amoeboid.analysis import InputError
from amoeboid.analysis.cleaning import Cleaning, cell_key
from amoeboid.analysis.groups import NamedCut
from amoeboid.analysis.readers import NewStructure, ReadOptions, read_shapes
from amoeboid.analysis.structures import EVERY_MOVIE, shape_of
from amoeboid.analysis.viewing import Placement
from amoeboid.views.appearance import Appearance
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.history import SIDE_TABLES, Conflict, Reading, editable, merge, same
from amoeboid.workspace.images import attach_images, place_images, remove_images
from amoeboid.workspace.reading import DESIGN_COLUMNS
from amoeboid.workspace.tasks import confirm_reading

from ..context import address, current_user, open_dataset, workspace
from ..pages.importing import AUTOMATIC
from ..pages.viewer import LASSO
from ..widgets.board import CLEANING, GROUPS
from ..widgets.dataset_list import MOST_NAME_LETTERS, colleagues
from ..widgets.form import entered
from .page_cache import forget_pages

# An answer's `next` is the address to show. With `refused`, nothing was changed, and `stale` asks for a new page.
Message = dict[str, Any]

routes = Blueprint("changes", __name__)


@routes.post("change/<dataset_id>/<action>")
def change(dataset_id: str, action: str) -> Message:
    try:
        if action in ("restore", "purge"):
            (workspace().restore if action == "restore" else workspace().purge)(dataset_id, current_user())
            return {"next": address()}
        return (ACTIONS.get(action) or abort(404))(open_dataset(dataset_id, to_change=True), request.get_json())
    except InputError as error:
        return {"refused": str(error), "stale": isinstance(error, Conflict)}


def _edit(dataset: Dataset, sent: Message) -> Message:
    base, mine = editable(sent["base"]), editable(_reading(sent["form"]))
    return {"drafts_saved": dataset.edit_draft(base, mine).drafts_saved, "changed": not same(base, mine), "base": mine}


def _reading(form: Mapping[str, Any]) -> Reading:
    roles = {role["id"]["role"]: role["value"] for role in form["roles"] if role.get("value") not in (None, AUTOMATIC)}
    options = ReadOptions.of({**entered(ReadOptions, form["controls"]), "column": roles}).changed()
    sides = {side["id"]["side"]: side.get("value") for side in form["sides"]}
    design = {
        name: {column: str(row[column]).strip() for column in DESIGN_COLUMNS if column in row}
        | ({"left_out": bool(row["left_out"])} if "left_out" in row else {})
        for name, row in form["design"].items()
    }
    return {"options": options, "design": design, **{role: str(sides[role]) for role in SIDE_TABLES if sides.get(role)}}


def _commit(dataset: Dataset, sent: Message) -> Message:
    confirm_reading(dataset, sent["job"])
    return {"next": address("overview", data=dataset.id, resume=1)}


def _discard(dataset: Dataset, sent: Message) -> Message:
    dataset.discard_draft(sent["seen"])
    return {"next": address("import", data=dataset.id)}


def _clean(dataset: Dataset, sent: Message) -> Message:
    cleaning = Cleaning.of(entered(Cleaning, sent["controls"])).changed()
    dataset.revise(replace(dataset.record.version(sent["seen"]).revision, cleaning=cleaning), sent["seen"])
    return {"next": address(CLEANING, data=dataset.id, resume=1)}


def _cut(dataset: Dataset, sent: Message) -> Message:
    cut = NamedCut.of(entered(NamedCut, sent["controls"]))
    cut.check_conditions(dataset.tracks())
    dataset.revise(dataset.record.version(sent["seen"]).revision.with_cut(cut), sent["seen"])
    return {"next": address(GROUPS, data=dataset.id, **cut.changed())}


def _ungroup(dataset: Dataset, sent: Message) -> Message:
    revision = dataset.record.version(sent["seen"]).revision
    groups = {name: saved for name, saved in revision.groups.items() if name != sent["name"]}
    dataset.revise(replace(revision, groups=groups), sent["seen"])
    return {"next": address(GROUPS, data=dataset.id)}


def _pick(dataset: Dataset, sent: Message) -> Message:
    """Save cells as named groups. They are added to the groups in force, so a page may pick again without reloading."""
    record, name = dataset.record, str(sent["grouping"]).strip()
    groups = {group.strip(): keys for group, keys in sent["groups"].items()}
    known = set(map(cell_key, *dataset.tracks().cells[["movie", "cell"]].to_numpy().T))
    if not all(known.issuperset(keys) for keys in groups.values()):
        raise Conflict
    dataset.revise(record.revision.with_picks(name, groups, sent.get("measures", ())), record.head)
    return {"saved": name, "head": dataset.record.head}


def _leave_out(dataset: Dataset, sent: Message) -> Message:
    revision, keys = dataset.record.version(sent["seen"]).revision, _cell_keys(sent)
    before = Cleaning.of(revision.cleaning)
    cleaning = replace(
        before,
        left_out=tuple(dict.fromkeys([*before.left_out, *keys])),
        kept=tuple(key for key in before.kept if key not in keys),
    )
    dataset.revise(replace(revision, cleaning=cleaning.changed()), sent["seen"])
    return {}


def _add_to_group(dataset: Dataset, sent: Message) -> Message:
    """A group grows, so that it can be gathered from several frames and movies."""
    if not (name := str(sent.get("group", "")).strip()):
        raise InputError("Type a name for the group.")
    record = dataset.record
    if record.version(sent["seen"]).imported != record.imported:
        raise Conflict
    members = [key for key, group in record.revision.groups.get(LASSO, {}).get("picked", {}).items() if group == name]
    dataset.revise(record.revision.with_picks(LASSO, {name: [*members, *_cell_keys(sent)]}, ["position"]), record.head)
    return {}


def _cell_keys(sent: Message) -> dict[str, None]:
    return dict.fromkeys(cell_key(str(sent.get("movie")), str(cell)) for cell in sent.get("cells", ()))


def _draw_structure(dataset: Dataset, sent: Message) -> Message:
    """What is drawn under a name that exists is a further copy."""
    shape = shape_of({"kind": sent.get("kind"), "copies": [sent.get("vertices")]})
    movie = EVERY_MOVIE if sent.get("everywhere") else str(sent.get("movie"))
    revision = dataset.in_full(dataset.record.version(sent["seen"]).revision)
    dataset.revise(revision.with_shapes(str(sent.get("name", "")), {movie: shape}, adding=True), sent["seen"])
    return {}


def _add_structure(dataset: Dataset, sent: Message) -> Message:
    """One that is typed, or that a drop holds."""
    version, movie = dataset.record.version(sent["seen"]), None if sent.get("everywhere") else sent.get("movie")
    with ExitStack() as stack:
        files, typed = None, entered(NewStructure, sent["controls"]) | {"movie": movie}
        if "drop" in sent:
            folder, names = stack.enter_context(dataset.whole_drop(str(sent["drop"]), sent.get("files", 0)))
            files, typed["shape"] = [folder / name for name in names], None
        shapes = read_shapes(dataset.tracks(version.imported), new := NewStructure.of(typed), files)
    dataset.revise(version.revision.with_shapes(new.name, shapes), sent["seen"])
    return {}


def _remove_structure(dataset: Dataset, sent: Message) -> Message:
    revision = dataset.record.version(sent["seen"]).revision
    structures = {name: shapes for name, shapes in revision.structures.items() if name != sent["name"]}
    dataset.revise(replace(revision, structures=structures), sent["seen"])
    return {}


def _attach_images(dataset: Dataset, sent: Message) -> Message:
    attach_images(dataset, str(sent.get("movie")), str(sent.get("drop")), sent.get("files", 0))
    return {}


def _place_images(dataset: Dataset, sent: Message) -> Message:
    placement = Placement.of(entered(Placement, sent["controls"]))
    place_images(dataset, str(sent.get("folder")), sent["base"], placement)
    return {}


def _remove_images(dataset: Dataset, sent: Message) -> Message:
    remove_images(dataset, str(sent.get("folder")))
    return {}


def _go_back(dataset: Dataset, sent: Message) -> Message:
    dataset.go_back(sent["to"], sent["seen"])
    return {
        "next": address(sent["page"] if sent.get("page") in ("import", GROUPS) else CLEANING, data=dataset.id, resume=1)
    }


def _rename(dataset: Dataset, sent: Message) -> Message:
    with dataset.editing() as record:
        record.name = merge(sent["base"], str(sent["name"]).strip()[:MOST_NAME_LETTERS] or sent["base"], record.name)
    return {"name": record.name}


def _restyle(dataset: Dataset, sent: Message) -> Message:
    dataset.restyle(Appearance(**sent["base"]), Appearance(**sent["mine"]))
    return {}


def _share(dataset: Dataset, sent: Message) -> Message:
    offered = colleagues()
    if not set(sent["add"]) <= offered.keys():
        raise InputError("Datasets can be shared only between accounts of this server.")
    return {
        "shared_with": [user for user in workspace().share(dataset, sent["add"], sent["remove"]) if user in offered]
    }


def _delete(dataset: Dataset, _sent: Message) -> Message:
    workspace().delete(dataset)
    forget_pages()
    return {"next": address()}


ACTIONS: dict[str, Callable[[Dataset, Message], Message]] = {
    "edit": _edit,
    "commit": _commit,
    "discard": _discard,
    "clean": _clean,
    GROUPS: _cut,
    "ungroup": _ungroup,
    "pick": _pick,
    "add-to-group": _add_to_group,
    "leave-out": _leave_out,
    "draw-structure": _draw_structure,
    "add-structure": _add_structure,
    "remove-structure": _remove_structure,
    "attach-images": _attach_images,
    "place-images": _place_images,
    "remove-images": _remove_images,
    "go-back": _go_back,
    "rename": _rename,
    "restyle": _restyle,
    "share": _share,
    "delete": _delete,
}
