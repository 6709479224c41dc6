import zipfile

import pytest

import amoeboid
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.readers import limits
from amoeboid.analysis.readers.surveying import read
from tests.analysis.readers.exports import walks, zipped


@pytest.mark.parametrize("member", ["../out.csv", "a/../../out.csv", "/out.csv", "..\\out.csv", "C:/out.csv"])
def test_a_member_cannot_leave_its_folder(tmp_path, member):
    with pytest.raises(InputError, match="points outside"):
        read(zipped(tmp_path / "a.zip", {member: walks().to_csv()}))


@pytest.mark.parametrize(
    ("limit", "value", "what"),
    [
        ("FILES", 1, "zip members"),
        ("UNPACKED_BYTES", 100, "bytes unpacked"),
        ("FILE_BYTES", 100, "bytes"),
        ("ROWS", 40, "rows"),
        ("COLUMNS", 3, "columns"),
        ("ZIP_DEPTH", 0, "zips inside"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, what):
    archive = zipped(tmp_path / "a.zip", {"a.csv": walks().to_csv(), "b.csv": walks(1).to_csv()})
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"{what}.* is more than the limit"):
        read(archive)


def test_a_zip_that_expands_absurdly_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 0)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.csv", bytes(10**6))
    with pytest.raises(InputError, match="bytes unpacked"):
        read(tmp_path / "a.zip")


def test_xml_entities_and_deep_nesting_are_refused(write):
    with pytest.raises(InputError, match="entities"):
        read(write('<!DOCTYPE t [<!ENTITY a "1">]><Tracks><particle><detection t="&a;"/></particle></Tracks>'))
    with pytest.raises(InputError, match="nesting"):
        read(write("<TrackMate>" + "<a>" * 200))


@pytest.mark.parametrize("suffix", ["zip", "xlsx", "parquet"])
def test_cut_binary_files_are_named(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    {"zip": walks().to_csv, "xlsx": walks().to_excel, "parquet": walks().to_parquet}[suffix](path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=f"^a.{suffix} is not a readable"):
        read(path)


@pytest.mark.parametrize(("names", "words"), [(["./C:/a.csv"], "outside the zip"), (["A.csv", "a.csv"], "same name")])
def test_a_zip_that_another_system_would_unpack_wrongly_is_refused(tmp_path, names, words):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "cell,frame,x,y\n1,0,0,0\n1,1,1,1\n")
    with pytest.raises(amoeboid.InputError, match=words):
        amoeboid.read(tmp_path / "study.zip")


@pytest.mark.parametrize("separator", ",;\t")
def test_greek_letters_in_utf_8_are_not_read_as_windows_1252(tmp_path, separator):
    table = amoeboid.simulate("experiment").to_table()
    table["condition"] = table["condition"].map(lambda name: "ctl" if name == "control" else "Δarp")
    table.to_csv(tmp_path / "tracks.csv", index=False, sep=separator)
    tracks = amoeboid.read(tmp_path / "tracks.csv")
    assert (tracks.conditions, tracks.length_unit) == (["ctl", "Δarp"], "µm")
