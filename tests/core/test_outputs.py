import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from qtrigger.core.errors import InputError
from qtrigger.core.manifest import MANIFEST
from qtrigger.core.outputs import amend, rewrite_all, staged_file, staged_folder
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


def set_aside(out):
    return [contents(folder) for folder in sorted((out / "_replaced").glob("*"))]


def test_only_an_edited_file_is_set_aside_and_only_once(tmp_path, caplog):
    write(tmp_path, {"ae/a": "1", "ae/b": "1", "ae/c": "1", "ae/dropped": "1"})
    for name, text in {"a": "edited", "c": "2", "dropped": "edited too"}.items():
        (tmp_path / "ae" / name).write_text(text)
    for _ in range(2):
        write(tmp_path, {"ae/a": "2", "ae/b": "2", "ae/c": "2"})
        assert set_aside(tmp_path) == [{"ae/a": b"edited", "ae/dropped": b"edited too"}]
    assert caplog.text.count(f"set aside in {next((tmp_path / '_replaced').iterdir())}: ae/a, ae/dropped") == 1


def test_under_a_manifest_without_digests_every_file_that_changes_is_set_aside(tmp_path):
    write(tmp_path, {"ae/a": "1", "ae/b": "1"})
    (tmp_path / MANIFEST).write_text('["ae/a", "ae/b"]')
    write(tmp_path, {"ae/a": "1", "ae/b": "2"})
    assert set_aside(tmp_path) == [{"ae/b": b"1"}]


def test_a_plot_that_the_new_output_lacks_does_not_stay_beside_it(tmp_path):
    write(tmp_path, {"a.json": "1", "a.png": "1"}, ["a.json", "a.png"])
    write(tmp_path, {"a.json": "2"}, ["a.json", "a.png"])
    assert sorted(path.name for path in tmp_path.iterdir()) == [MANIFEST, "a.json"]


@pytest.mark.parametrize("text", [b"", b'["ae/a", ', b"null", b"7", b"[1]", b'{"ae/a": []}', b"\xff\x00", b"[" * 9999])
def test_a_damaged_manifest_is_named_and_nothing_changes(tmp_path, text):
    write(tmp_path, {"ae/a": "1"})
    (tmp_path / MANIFEST).write_bytes(text)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"\.qtrigger-files\.json: is (empty|damaged)"):
        write(tmp_path, {"ae/a": "2"})
    assert contents(tmp_path) == before


WRITER = """
import sys, pathlib
from qtrigger.core.outputs import staged_file, staged_folder
out = pathlib.Path(sys.argv[1])
with staged_file(out / "a.h5") as file, staged_folder(out, ["ae"]) as folder:
    file.write_text("half"), (folder / "ae").write_text("half")
    print(flush=True)
    input()
"""


def test_the_next_run_removes_a_killed_writers_files_but_not_a_live_ones(tmp_path):
    def halves_after_a_run():
        rewrite_all({tmp_path / "other": b""})
        return list(contents(tmp_path).values()).count(b"half")

    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        assert halves_after_a_run() == 2
        writer.kill()
    assert halves_after_a_run() == 0
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_writers_that_start_at_once_never_remove_each_others_files(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: rewrite_all({tmp_path / str(number): b"whole"}), range(300)))
    assert contents(tmp_path) == {str(number): b"whole" for number in range(300)}


def test_an_editable_file_is_set_aside_unless_the_new_one_is_the_same(tmp_path):
    for text in ("1", "1", "2"):
        with staged_file(tmp_path / "menu.yaml", lambda path: True, editable=True) as staged:
            staged.write_text(text)
    assert set_aside(tmp_path) == [{"menu.yaml": b"1"}]


def test_amending_a_folder_loses_no_edit_now_or_at_the_next_output(tmp_path):
    names = ["edited.json", "plain.json", "edited.html", "plain.html"]
    write(tmp_path, dict.fromkeys(names, "1"), names)
    for name in names[::2]:
        (tmp_path / name).write_text("mine")
    amend(tmp_path, dict.fromkeys(names, b"2"), redrawn=names[2:])
    write(tmp_path, dict.fromkeys(names, "3"), names)
    assert set_aside(tmp_path) == [{"edited.html": b"mine"}, {"edited.json": b"2"}]


def test_files_copied_from_a_read_only_install_can_be_edited(tmp_path):
    with staged_folder(tmp_path, ["ae"]) as folder:
        (folder / "ae").mkdir()
        (folder / "ae" / "a.h").touch(0o444)
        (folder / "ae").chmod(0o555)
    assert all((tmp_path / name).stat().st_mode & 0o200 for name in ("ae", "ae/a.h"))


def test_a_full_disk_is_named_even_when_a_copy_of_a_folder_meets_it(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "a.h").write_text("text")
    with (
        pytest.raises(InputError, match=r"out: cannot be written.*disk is full"),
        staged_folder(tmp_path / "out", []) as folder,
    ):
        shutil.copytree(
            tmp_path / "source", folder / "ae", copy_function=lambda source, _: shutil.copyfile(source, "/dev/full")
        )
    assert not (tmp_path / "out").exists()
