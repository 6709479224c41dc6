"""Changing a dataset loses nothing, through the routes that its pages use."""

import io
import json
import os
import shutil
import time
import zipfile
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import amoeboid
from amoeboid.analysis.readers import ReadOptions
from amoeboid.components.widgets.form import entered
from amoeboid.project import Project, Revision
from amoeboid.workspace import dataset as dataset_module
from amoeboid.workspace.following import Rereading
from amoeboid.workspace.history import Conflict
from tests.components.site import Site, call, controls
from tests.components.tab import Tab, walks, walks_file


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("home"))
    site.ada, site.ada_id = site.user("ada")
    site.bo, site.bo_id = site.user("bo")
    site.cy, site.cy_id = site.user("cy")
    return site


def confirmed(site, files, **edits):
    (tab := Tab(site, site.ada)).drop(files)
    tab.edit(**edits)
    return tab.commit()


@pytest.fixture
def tab(site):
    return confirmed(site, {"a.csv": walks_file(1), "b.csv": walks_file(2)})


def second_tab(tab):
    return Tab(tab.site, tab.client, tab.id)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def page(tab, path, query):
    output = next(name for name in tab.site.app.callback_map if "page.children" in name)
    visit = {"path": path, "query": f"?data={tab.id}&{query}", "number": 1}
    return call(tab.client, output, tab.site.app.callback_map[output], lambda *_: visit, None, 0).json


def shown(tree, identity):
    """The value of a control on a page."""
    if isinstance(tree, dict) and tree.get("id") == identity:
        return tree.get("value")
    inside = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    return next((value for part in inside if (value := shown(part, identity)) is not None), None)


def test_a_second_file_of_one_name_is_a_second_movie_and_can_be_undone(site):
    tab = confirmed(site, {"Results.csv": walks_file(1)})
    for _ in "sent twice":
        tab.drop({"Results.csv": walks_file(2)})
    assert tab.dataset.file("Results.csv").read_bytes() == walks_file(1) and len(tab.cells) == 4
    assert {movie for movie, _ in tab.commit().cells} == {"Results", "Results_b"}
    tab.undo()
    assert len(tab.cells) == tab.load().preview()["summary"]["tracks"] == 4
    tab.send("go-back", to=1, seen=0)
    assert len(tab.cells) == 8


def test_a_folder_that_differs_is_kept_apart_whole_and_one_that_only_grew_is_merged(site):
    (tab := Tab(site, site.ada)).drop({"cell/t1.ply": b"1", "cell/t2.ply": b"2"})
    tab.drop({"cell/t1.ply": b"1", "cell/t3.ply": b"3"})
    tab.drop({"Cell/t1.ply": b"1", "Cell/t2.ply": b"other"})
    tab.drop({"cell": b"a file"})
    stored = {name: tab.dataset.file(name).read_bytes() for name in tab.load().record.draft["files"]}
    grown = {f"cell/t{n}.ply": str(n).encode() for n in (1, 2, 3)}
    assert stored == grown | {"Cell_b/t1.ply": b"1", "Cell_b/t2.ply": b"other", "cell_c": b"a file"}


def test_a_file_that_is_dropped_again_changes_nothing(tab):
    tab.drop({"a.csv": walks_file(1)})
    assert tab.load().record.draft is None and len(tab.commit().record.versions) == 1


def test_half_a_drop_is_not_added(tab):
    answer = tab.drop({"c.csv": walks_file(3), "d.csv": walks_file(4)}, arriving=1)
    assert (answer.status_code, tab.dataset.file_names(), tab.load().record.draft) == (400, ["a.csv", "b.csv"], None)
    assert not list(tab.dataset.incoming.iterdir())


def test_entries_outlast_a_reload_and_a_new_file_gets_a_new_row(site):
    (tab := Tab(site, site.ada)).drop({"a.csv": walks_file(1)})
    tab.edit({"a.csv": {"condition": "control"}}, frame_interval="2min", pixel_size="0,22727272727272727")
    tab.drop({"b.csv": walks_file(2)})
    reloaded = page(tab, "/import", "")
    assert shown(reloaded, {"reading": "frame_interval"}) == "2min"
    assert float(shown(reloaded, {"reading": "pixel_size"})) == 0.22727272727272727
    tab.commit().drop({"c.csv": walks_file(3)})
    found = tab.preview()
    assert [row["condition"] for row in found["inputs"]] == ["control", "", ""]
    assert (found["skipped"], found["summary"]["tracks"], found["summary"]["frame_interval_s"]) == ([], 12, 120)


def test_discarding_a_draft_takes_only_what_its_page_saw(tab):
    tab.drop({"new/c.csv": walks_file(3)})
    seen = tab.load().record.drafts_saved
    second_tab(tab).drop({"d.csv": walks_file(4)})
    assert tab.send("discard", seen=seen)["stale"]
    tab.send("discard", seen=tab.load().record.drafts_saved)
    assert sorted(os.listdir(tab.dataset.files)) == ["a.csv", "b.csv"] and tab.load().record.draft is None  # noqa: PTH208


def test_a_project_refuses_files_and_units_and_its_cleaning_can_be_undone(site):
    Project(imported=amoeboid.read(walks(1)), revision=Revision(cleaning={"last_frame": 4})).write(file := io.BytesIO())
    tab = confirmed(site, {"study.amoeboid": file.getvalue()})
    tab.clean(last_frame=3)
    assert "A project has been read" in tab.drop({"more.csv": walks_file(2)}).text
    assert "A project has been read" in tab.edit(frame_interval="5min")["refused"]
    assert shown(page(tab, "/import", ""), {"reading": "frame_interval"}) is None
    last_frames = [tab.commit().dataset.tracks().frame.max()]
    for _ in range(2):
        tab.load().undo()
        last_frames.append(tab.dataset.tracks().frame.max())
    assert (last_frames, tab.dataset.file_names()) == ([3, 4, 5], ["study.amoeboid"])


def test_a_project_beside_tables_is_skipped_with_a_line(tab):
    tab.drop({"study.amoeboid": tab.client.get(f"/download/{tab.id}/project.amoeboid").data})
    found = tab.preview()
    assert ([entry["file"] for entry in found["skipped"]], found["summary"]["tracks"]) == (["study.amoeboid"], 8)


@pytest.mark.parametrize("pixel_size", [0.227, 0.1, 3])
def test_lengths_follow_a_new_unit_there_and_back(site, pixel_size):
    table = walks(5, cells=10)
    # A span of exactly 10 and points exactly on the limit, which rounding must not drop.
    table.loc[table["cell"] == 0, ["x", "y"]] = [[101, 103]] * 5 + [[107, 111]]
    tab = confirmed(site, {"a.csv": table.to_csv(index=False).encode()})
    tab.clean(min_span=10, x_max=107)
    options = {"maxent": {"sigma": 2.0, "zones": "90,-90,100,1e2"}, "measures": {"arrest_speed": 1.0}}
    tab.dataset.remember(site.bo_id, options)
    before = tab.dataset.tracks()
    assert ("a", "0") in tab.cells and len(tab.cells) < 10
    for size in (0.7, pixel_size):
        tab.load().edit(pixel_size=size, frame_interval="30s")
        tab.commit()
        np.testing.assert_allclose(tab.dataset.tracks().position, size * before.position)
    assert "as before" in json.dumps(tab.view["answer"])
    followed = tab.record.settings[site.bo_id]
    assert followed["maxent"]["sigma"] == pytest.approx(2 * pixel_size)
    zone = list(map(float, followed["maxent"]["zones"].split(",")))
    assert zone == pytest.approx(pixel_size * np.array([90, -90, 100, 100]))
    assert followed["measures"]["arrest_speed"] == pytest.approx(1.4)  # 1 px a frame, at 0.7 µm and 30 s
    tab.send("go-back", to=1, seen=tab.record.head)
    assert tab.load().record.settings[site.bo_id]["maxent"] == {"sigma": pytest.approx(2), "zones": "90,-90,100,100"}


def test_a_cleaning_that_cannot_keep_the_same_cells_says_so(site):
    flat = {"cell": np.repeat([1, 2], 3), "frame": [0, 1, 2] * 2, "x": [1, 5, 9, 1, 1, 2], "y": 1}
    tab = confirmed(site, {"a.csv": pd.DataFrame(flat).assign(z=[1, 1, 1, 1, 2, 3]).to_csv(index=False).encode()})
    tab.clean(min_span=5)
    tab.edit(pixel_size=0.5, z_size=4)
    tab.preview()
    assert "keeps 2 of 2 tracks, where it kept 1 of 2" in json.dumps(tab.view["answer"])


def test_picks_and_the_control_follow_new_names(site):
    design = {"a.csv": {"condition": "ctrl"}, "b.csv": {"condition": "drug"}}
    tab = confirmed(site, {"a.csv": walks_file(1), "b.csv": walks_file(2)}, design=design)
    tab.clean(left_out=["a/1", "b/2"])
    tab.dataset.remember(site.ada_id, {"compare": {"control": "ctrl"}})
    # The two movies swap names, so that no name tells which is which.
    tab.edit({"a.csv": {"movie": "b", "condition": "DMSO"}, "b.csv": {"movie": "a"}})
    assert sorted(tab.commit().record.revision.cleaning["left_out"]) == ["a/2", "b/1"]
    project = tab.dataset.project(tab.record.settings_of(site.ada_id))
    assert set(amoeboid.run("compare", project, models=False, unit="cell").tables["comparison"]["first"]) == {"DMSO"}
    tab.edit({"a.csv": {"left_out": True}})
    assert tab.commit().cells == [("a", "0"), ("a", "1"), ("a", "3")]
    assert tab.record.settings_of(site.ada_id) == {"compare": {}}
    for _ in range(2):
        tab.load().undo()
    assert tab.load().record.revision.cleaning["left_out"] == ["a/1", "b/2"] and len(tab.cells) == 6


def test_corrections_and_measurements_follow_too():
    before = amoeboid.read(walks(1).assign(ch1=np.arange(24.0), ch2=1.5))
    after = amoeboid.read(walks(1).assign(movie="renamed", ch2=1.5, actin=np.arange(24.0)), pixel_size=2)
    (movie,), rereading = before.cells["movie"].unique(), Rereading(before, after)
    corrections = [{"movie": movie, "cell": cell, "flip": True} for cell in ("2", "gone")]
    followed = rereading.revision(Revision(axis_corrections=corrections))
    assert followed.axis_corrections == [{"movie": "renamed", "cell": "2", "flip": True}]
    options = {"measurements": ["ch1", "ch2"], "movie": movie, "target": [1, 3]}
    assert rereading.options(options) == {"measurements": ["actin", "ch2"], "movie": "renamed", "target": [2, 6]}
    assert rereading.options({"contact_distance": 3, "release_distance": 4}) == {
        "contact_distance": 6,
        "release_distance": 8,
    }
    assert rereading.options({"structure": "ch1", "contact_distance": 3}) == {
        "structure": "actin",
        "contact_distance": 3,
    }


def test_a_stale_tabs_edit_of_the_draft_is_merged_or_refused(tab):
    stale = second_tab(tab)
    tab.edit({"a.csv": {"condition": "control"}}, frame_interval="1min")
    stale.preview()
    assert stale.edit(frame_interval="5min")["stale"]
    assert "refused" not in stale.edit({"a.csv": {"repeat": "1"}}, pixel_size=2)
    assert stale.send("commit", job=stale.job)["stale"]  # it showed something else
    reading = tab.commit().record.reading
    assert reading["options"] == {"frame_interval": "1min", "pixel_size": 2}
    assert reading["design"] == {"a.csv": {"condition": "control", "repeat": "1"}}


def test_a_whole_pixel_size_can_be_confirmed_and_changed(tab):
    saved = tab.edit(pixel_size=2)["drafts_saved"]
    again = tab.edit()  # as Use these tracks does first
    assert (again["changed"], again["drafts_saved"]) == (False, saved)
    assert tab.commit().edit(pixel_size=3)["base"]["options"] == {"pixel_size": 3}


def test_a_bare_address_shows_the_cleaning_in_use(tab):
    tab.clean(min_points=3)
    assert shown(page(tab, "/clean", ""), {"option": "min_points"}) == "3"


def test_a_stale_tabs_cleaning_is_merged_in_the_new_unit_or_refused(tab):
    stale = second_tab(tab)
    tab.clean(min_points=3, left_out=["a/0"])
    tab.edit({"b.csv": {"movie": "well 2"}}, pixel_size=0.5)
    tab.commit()
    assert stale.clean(min_points=4)["stale"] and stale.send("go-back", to=1, seen=0)["stale"]
    reloaded = page(stale, "/clean", "min_span=3&version=0")
    assert [shown(reloaded, {"option": name}) for name in ("min_span", "min_points")] == ["1.5", "3"]
    with pytest.raises(Conflict):
        tab.dataset.revise(Revision(axis_corrections=[{"movie": "b", "cell": "1", "flip": True}]))
    stale.clean(min_span=3, left_out=["b/1"])
    cleaning = tab.load().record.revision.cleaning
    assert cleaning == {"min_points": 3, "min_span": pytest.approx(1.5), "left_out": ["a/0", "well%202/1"]}


def test_an_undo_keeps_what_waits_in_the_draft(tab):
    tab.edit(frame_interval="1min")
    tab.commit().edit(pixel_size=2)
    tab.undo()
    assert tab.load().record.draft == {"files": ["a.csv", "b.csv"], "options": {"pixel_size": 2}}


def test_a_commit_that_dies_before_its_last_write_changes_nothing(tab, monkeypatch):
    tab.clean(last_frame=3)
    tab.edit(pixel_size=2)
    tab.preview()
    before = tab.load().record, tab.dataset.tracks().position
    with monkeypatch.context() as patch:
        patch.setattr(dataset_module, "write_json", lambda *_: 1 / 0)
        assert tab.send("commit", job=tab.job) is None
    dataset_module._load_tracks.cache_clear()
    assert tab.dataset.record == before[0] and (tab.dataset.tracks().position == before[1]).all()
    assert (tab.commit().dataset.tracks().position == 2 * before[1]).all()


def test_a_damaged_zip_can_be_left_out(tab):
    tab.drop({"more.zip": zipped({"c.csv": walks_file(3)})[:-30]})
    assert [entry["file"] for entry in tab.preview()["inputs"]] == ["more.zip"]
    tab.edit({"more.zip": {"left_out": True}})
    assert [entry["left_out"] for entry in tab.preview()["inputs"]] == [False, False, True]
    assert tab.view["usable"]


def test_tables_that_stray_among_zipped_meshes_can_be_left_out_and_put_back(site, reference_data, tmp_path):
    for cell in ("CELL21", "CELL29"):
        (tmp_path / "surfaces" / cell).mkdir(parents=True)
        for mesh in sorted((reference_data / "surfaces" / cell).iterdir())[:3]:
            shutil.copy(mesh, tmp_path / "surfaces" / cell)
    files = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*.ply")}
    (tab := Tab(site, site.ada)).drop({"surfaces.zip": zipped(files | {"surfaces/flat.csv": walks_file(1)})})
    stray = "surfaces.zip/surfaces/flat.csv"
    for left_out in (False, True, False, True):
        tab.edit({stray: {"left_out": left_out}})
        assert {entry["file"]: entry["left_out"] for entry in tab.preview()["inputs"]}[stray] == left_out
        assert tab.view["usable"] == left_out
    assert [cell for _, cell in tab.commit().cells] == ["CELL21", "CELL29"]


def status(client, tab):
    return client.get(f"/download/{tab.id}/tracks.csv").status_code


def submit(site, tab, user, first_frame=1):
    spec = {"task": "preview cleaning", "tracks": tab.record.imported, "cleaning": {"first_frame": first_frame}}
    return site.workspace.submit(tab.dataset, spec, user)


def test_sharing_from_an_older_tab_gives_back_no_access(site, tab):
    tab.send("share", add=[site.bo_id], remove=[])
    older = second_tab(tab)
    tab.send("share", add=[], remove=[site.bo_id])
    assert older.send("share", add=[site.cy_id], remove=[]) == {"shared_with": [site.cy_id]}
    assert (status(site.bo, tab), status(site.cy, tab)) == (404, 200)


def test_unsharing_ends_that_colleagues_jobs_only(site, tab):
    tab.send("share", add=[site.bo_id, site.cy_id], remove=[])
    users = (site.ada_id, site.bo_id, site.cy_id)
    running = [submit(site, tab, user, number).claim() for number, user in enumerate(users)]
    tab.send("share", add=[], remove=[site.bo_id])
    assert [job.beat() for job in running] == [True, False, True]
    submit(site, tab, site.bo_id, 4)  # by a request that was under way
    assert site.workspace.jobs(site.bo_id) == []


def board(site, client, tab, press):
    callback = site.app.callback_map["board-view.data"]
    trigger = [dependency["id"] for dependency in callback["inputs"]].index(press)
    place = {"board": {"name": "motion", "data": tab.id}}
    return call(client, "board-view.data", callback, lambda identity, _: place.get(identity), None, trigger).json


def test_a_colleagues_cancel_stops_no_page_that_waits_for_the_job(site, tab):
    def state(client, press="board-tick"):
        return board(site, client, tab, press)["response"]["board-view"]["data"]["state"]

    tab.send("share", add=[site.bo_id, site.cy_id], remove=[])
    assert (state(site.bo), state(site.bo, "board-cancel"), state(site.bo)) == ("waiting", "cancelled", "cancelled")
    assert state(site.cy) == "waiting"
    assert "only they or the dataset's owner" in str(board(site, site.bo, tab, "board-cancel")["sideUpdate"])
    assert state(site.bo, "board-cancel") == "waiting"
    assert (state(site.ada, "board-cancel"), state(site.ada), state(site.cy)) == ("cancelled",) * 3


def test_a_failed_job_can_be_dismissed(site, tab):
    (job := submit(site, tab, site.ada_id)).finish("failed", "No.")
    assert job in site.workspace.jobs(site.ada_id)
    output, _ = next(item for item in site.app.callback_map.items() if '"job"' in item[1]["inputs"][0]["id"])
    button = {"action": "Dismiss", "job": f"{tab.id}-{job.id}"}
    pressed = {"id": button, "property": "n_clicks", "value": 1}
    changed = [f"{json.dumps(button, separators=',:')}.n_clicks"]
    site.ada.post("/_dash-update-component", json={"output": output, "inputs": [[pressed]], "changedPropIds": changed})
    assert job not in site.workspace.jobs(site.ada_id)


@pytest.mark.parametrize("days", [6.9, 7.1])
def test_a_deleted_dataset_can_be_restored_for_a_week_by_its_owner(site, tab, days, monkeypatch):
    tab.send("share", add=[site.bo_id], remove=[])
    tab.clean(last_frame=3)
    before, job = tab.load().record, submit(site, tab, site.bo_id).claim()
    tab.send("delete")
    assert (status(site.ada, tab), status(site.bo, tab), job.beat()) == (404, 404, False)
    deleted = next(dataset for dataset, _ in site.workspace.deleted(site.ada_id) if dataset.id.startswith(tab.id))
    for action in ("restore", "purge"):
        assert "refused" in site.bo.post(f"/change/{deleted.id}/{action}").json
    monkeypatch.setattr(time, "time", lambda later=time.time() + days * 24 * 3600: later)
    site.workspace.tidy()
    monkeypatch.undo()
    site.ada.post(f"/change/{deleted.id}/restore")
    assert (deleted.folder.exists(), status(site.bo, tab)) == (False, 200 if days < 7 else 404)
    assert days > 7 or tab.dataset.record == before


def test_the_form_offers_every_reading_option_and_keeps_it(tab):
    tab.edit(rename="size=area, signal=ch*", trust_labels=["on"], axes="NPT")
    reloaded = page(tab, "/import", "")
    values = {
        spec.name: shown(reloaded, {"reading": spec.name}) for spec in fields(ReadOptions) if spec.name != "column"
    }
    assert None not in values.values()
    again = ReadOptions.of(entered(ReadOptions, controls("reading", values)))
    assert again.changed() == {"rename": ("size=area", "signal=ch*"), "trust_labels": True, "axes": "NPT"}


def test_a_large_loss_of_rows_is_the_first_thing_that_the_preview_says(site):
    table = walks(1, cells=10).astype({"cell": "Int64"})
    table.loc[table["cell"] < 3, "cell"] = None
    table.loc[table["cell"] > 7, "x"] = None
    (tab := Tab(site, site.ada)).drop({"a.csv": table.to_csv(index=False).encode()})
    loss = tab.preview()["summary"]["loss"]
    said = [part["props"]["children"] for part in tab.view["answer"][0]["props"]["children"] if part]
    assert loss and said[0] == loss and said.count(loss) == 1


def test_our_own_table_is_skipped_in_a_folder_but_stays_once_it_is_in_use(site, tab):
    exported = tab.client.get(f"/download/{tab.id}/tracks.csv").data
    folder = confirmed(site, {"study.zip": zipped({"ours.csv": exported, "c.csv": walks_file(3)})})
    folder.drop({"d.csv": walks_file(4)})
    assert (len(folder.cells), len(folder.commit().cells)) == (4, 8)
    (own := confirmed(site, {"ours.csv": exported})).drop({"c.csv": walks_file(3)})
    assert own.preview()["skipped"] == [] and len(own.commit().cells) == 12
    own.edit({"ours.csv": {"left_out": True}})
    assert {row["file"]: row["left_out"] for row in own.preview()["inputs"]} == {"ours.csv": True, "c.csv": False}


def test_groups_from_two_tabs_are_merged_and_a_removed_one_leaves_the_options(site, tab):
    def save(name, threshold, seen):
        return tab.send("groups", controls=controls("option", {"name": name, "thresholds": threshold}), seen=seen)

    dataset = site.workspace.dataset(tab.id, site.ada_id)
    seen = dataset.record.head
    assert "next" in save("pace", "1", seen) and "next" in save("other", "2", seen)
    assert save("pace", "3", seen)["stale"]
    assert "cannot be called" in save("movie", "3", dataset.record.head)["refused"]
    assert tab.send("pick", grouping="picked", groups={"one": ["nowhere/1"]})["stale"]
    assert dataset.record.summary["text_columns"] == ["pace", "other"]
    dataset.remember(site.ada_id, {"motion": {"group_by": "pace", "max_lag": 3}})
    tab.send("ungroup", name="pace", seen=dataset.record.head)
    assert list(dataset.record.revision.groups) == ["other"]
    assert dataset.record.settings_of(site.ada_id) == {"motion": {"max_lag": 3}}
