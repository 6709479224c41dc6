import errno
from pathlib import Path

import pytest

from amoeboid.cli import analyses, main, reproduce
from amoeboid.cli.paths import input_files


@pytest.mark.parametrize(
    "command",
    [
        "report a.csv --out=locked/new/report.html",
        "run motion a.csv --out=locked/new",
        "export a.csv --out=locked/b.csv",
        "simulate persistent --out=locked/b.csv",
        "reproduce a.csv --out=locked/b.html",
    ],
)
def test_a_folder_that_cannot_be_written_is_found_before_any_work(command, tmp_path, monkeypatch, capsys):
    def touch(path):  # a folder's mode would not stop root
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "touch", touch)
    for module, work in ((analyses, "read_project"), (analyses, "_write_data"), (reproduce, "read")):
        monkeypatch.setattr(module, work, lambda *_, **__: pytest.fail("the work began"))
    assert main(command.split()) == 2
    assert capsys.readouterr().err == f"amoeboid: {Path(command.partition('=')[2])}: Read-only file system\n"


def test_trying_the_place_leaves_nothing_and_changes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old.html").write_text("old")
    for out, cause in {"new/a.html": "missing.csv", "old.html": "missing.csv", "old.html/a.html": "old.html"}.items():
        assert main(["report", "missing.csv", f"--out={out}"]) == 2
        assert cause in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.html", "old")]


def test_patterns_and_the_home_sign_work_where_the_shell_leaves_them(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name in ("well [2].csv", "well [1].csv", "well 1.csv"):
        assert main(["simulate", "persistent", "--cells=2", "--frames=5", f"--out=~/{name}"]) == 0
    assert input_files(["well [*.csv", "well 1.csv", "*.tsv"]) == [
        "well [1].csv",
        "well [2].csv",
        "well 1.csv",
        "*.tsv",
    ]
    assert main(["inspect", "~/*.csv"]) == 0
