"""The commands that look after a server."""

import shutil

import pytest

from amoeboid.cli import main
from amoeboid.project import Revision
from amoeboid.workspace.backup import back_up, restore
from amoeboid.workspace.home import Workspace
from tests.components.site import PASSWORD


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


def upload_of(workspace, user):
    dataset = workspace.demo("chemotaxis", user)
    with dataset.editing() as record:
        record.demo = ""
    return dataset


def test_a_name_that_two_accounts_had_is_asked_about_before_any_transfer(workspace, capsys):
    accounts, home = workspace.accounts, f"--home={workspace.home}"
    old = upload_of(workspace, accounts.add("bo", PASSWORD).id)
    accounts.remove("bo")
    bo, cy = (accounts.add(name, PASSWORD).id for name in ("Bo", "cy"))
    new, before = upload_of(workspace, bo), old.record.owner
    assert main(["user", "transfer", "bo", "cy", home]) == 2
    assert "bo:1 (removed), bo:2 (in use)" in capsys.readouterr().err
    assert main(["user", "transfer", "bo:3", "cy", home]) == 2
    assert (old.record.owner, new.record.owner) == (before, bo)
    assert main(["user", "transfer", "bo:1", "cy", home]) == 0
    assert (old.record.owner, new.record.owner) == (cy, bo)


@pytest.mark.parametrize(
    "command", ["user list", "user remove bo", "user reset bo", "user transfer bo cy", "backup --out=backup.zip"]
)
def test_a_mistyped_home_is_an_error_and_makes_nothing(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*command.split(), "--home=hmoe"]) == 2
    assert "hmoe is no amoeboid home" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_an_empty_home_does_not_replace_a_backup(workspace, tmp_path):
    (backup := tmp_path / "backup.zip").write_text("yesterday's")
    assert main(["backup", f"--home={workspace.home}", f"--out={backup}"]) == 2
    assert backup.read_text() == "yesterday's"


@pytest.mark.parametrize("change", ["cleaned again", "deleted"])
def test_a_dataset_that_changes_while_it_is_copied_is_restored_whole_or_not_at_all(
    workspace, tmp_path, monkeypatch, change
):
    dataset, copy = upload_of(workspace, ada := workspace.accounts.add("ada", PASSWORD).id), shutil.copyfileobj
    dataset.revise(Revision(cleaning={"last_frame": 10}))
    (dataset.folder / "attachments").mkdir(exist_ok=True)
    (dataset.folder / "attachments" / "copied first").touch()

    def copy_and_change(source, target):
        monkeypatch.undo()
        copy(source, target)
        source.close()
        workspace.delete(dataset) if change == "deleted" else dataset.revise(Revision(cleaning={"last_frame": 5}))

    monkeypatch.setattr(shutil, "copyfileobj", copy_and_change)
    back_up(workspace.home, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    last_frames = [found.tracks().frame.max() for found, _ in Workspace(tmp_path / "restored").datasets(ada)]
    assert last_frames == ([] if change == "deleted" else [5])


def test_a_typed_password_is_asked_for_twice_and_a_new_home_is_announced(tmp_path, monkeypatch, capsys):
    typed = iter([PASSWORD, "a long pasword", PASSWORD, PASSWORD])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda prompt: next(typed))
    assert [main(["user", "add", "ada", f"--home={tmp_path}"]) for _ in range(2)] == [2, 0]
    assert capsys.readouterr().err.count("Starting a new home") == 1
    assert Workspace(tmp_path).accounts.check("ada", PASSWORD, "")
