"""The manual's examples run, and its links lead somewhere. A `console` block needs data or tools that are not here."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|yaml) ?(\S*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def runnable(uses_build):
    pages = [page for page in PAGES if any(kind != "yaml" for kind, *_ in blocks(page))]
    return [
        page for page in pages if any("out/qae" in text or "out/ae" in text for *_, text in blocks(page)) == uses_build
    ]


def run_examples(page, folder):
    """In order. Each Python block follows on from the last, and a YAML block that has a name is saved under it."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = ["import pathlib, subprocess"]
    for kind, name, text in blocks(page):
        if kind == "sh":
            script.append(f"subprocess.run(['bash', '-ec', {text!r}], check=True)")
        elif kind == "python":
            script.append(text)
        elif name:
            script.append(f"pathlib.Path({name!r}).write_text({text!r})")
    (folder / "manual.py").write_text("\n".join(script))
    done = subprocess.run(
        [sys.executable, "manual.py"], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", runnable(False), ids=lambda page: page.stem)
def test_examples_that_stand_alone_run(page, events_file, tmp_path):
    shutil.copy(events_file, tmp_path / "events.h5")
    run_examples(page, tmp_path)


@pytest.mark.parametrize("page", runnable(True), ids=lambda page: page.stem)
def test_examples_that_follow_a_build_run(page, built, events_file, tmp_path):
    shutil.copytree(built, tmp_path / "out")
    shutil.copy(events_file, tmp_path / "events.h5")
    run_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings], (
            anchor
        )
