import pytest

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file, staged_folder
from support import contents


def write(out, files, entries=("ae",)):
    with staged_folder(out, entries) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def test_a_new_output_drops_our_stale_files_and_keeps_all_others(tmp_path):
    write(tmp_path, {"ae/a": "1", "ae/stale": "1", "vae/a": "1"}, ["ae", "vae"])
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "ae" / "vitis").mkdir()
    (tmp_path / "ae" / "vitis" / "log").write_text("mine")
    write(tmp_path, {"ae/a": "2"})
    found = {name: text for name, text in contents(tmp_path).items() if not name.startswith(".qtrigger-files")}
    assert found == {"ae/a": b"2", "ae/vitis/log": b"mine", "notes": b"mine", "vae/a": b"1"}
    write(tmp_path, {"vae/a": "2"}, ["vae"])
    assert (tmp_path / "vae" / "a").read_text() == "2"


def test_a_users_file_in_our_way_stops_everything(tmp_path):
    write(tmp_path, {"ae/a": "1"})
    (tmp_path / "ae" / "b").write_text("mine")
    (tmp_path / "report.html").write_text("mine")
    before = contents(tmp_path)
    for files, entries in (({"ae/a": "2", "ae/b": "2"}, ["ae"]), ({}, ["report.html"])):
        with pytest.raises(InputError, match="qtrigger did not write it"):
            write(tmp_path, files, entries)
        assert contents(tmp_path) == before


def test_a_failure_leaves_nothing_new(tmp_path):
    for stage in (staged_folder(tmp_path / "out", ["a"]), staged_file(tmp_path / "scores.npy")):
        with pytest.raises(KeyboardInterrupt), stage as staged:
            (staged / "a" if staged.is_dir() else staged).write_text("half")
            raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_two_writers_cannot_share_a_folder(tmp_path):
    with staged_folder(tmp_path, []), pytest.raises(InputError, match="another qtrigger is writing there"):
        write(tmp_path, {})
