"""What qtrigger needs of the process that it runs in, and what it leaves as it was."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import needs


def python(script, *arguments, before=(), **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("KERAS", "CUDA", "TF", "XDG"))}
    command = [*before, sys.executable, "-B", "-c", script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=kept | variables)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return done


UNTOUCHED = """
import os, sys
before = dict(os.environ)
import numpy as np, qtrigger
from qtrigger.kinds import quantum_kernel
[getattr(qtrigger, name) for name in dir(qtrigger)]
from qtrigger.models.networks import objectives, training
from qtrigger.models.quantised import keras, qkeras
assert dict(os.environ) == before and not {"keras", "tensorflow"} & set(sys.modules)
from numba.core import entrypoints
assert not entrypoints._already_initialized

layer = qkeras.QDense(2, kernel_quantizer=qkeras.quantized_bits(4, 0, alpha="auto_po2"))
layer(np.ones((1, 3), np.float32))
assert dict(os.environ) == before and keras.backend.backend() == "tensorflow"
from tensorflow.python.util._pywrap_util_port import IsMklEnabled
assert not IsMklEnabled() and training.tf.config.threading.get_intra_op_parallelism_threads() == 1
"""


@pytest.mark.parametrize("variables", [{}, {"KERAS_BACKEND": "jax", "CUDA_VISIBLE_DEVICES": "3"}])
def test_importing_and_using_the_models_leaves_the_environment_as_it_was(variables):
    assert ("cannot use it with jax" in python(UNTOUCHED, **variables).stderr) == bool(variables)


READ_ONLY = """
import sys, numpy as np
from qtrigger.cli import main
np.save(f"{sys.argv[1]}/scores.npy", np.arange(2000))
sys.argv[1:] = ["calibrate", f"{sys.argv[1]}/scores.npy", "--efficiency", "0.1", "--out", f"{sys.argv[1]}/out"]
from qtrigger.events.sources import __file__ as source
import qtrigger
assert "installed" in source and qtrigger.inspect
main()
"""


def test_a_read_only_install_runs_with_a_read_only_home(tmp_path):
    installed, ignored = tmp_path / "installed", shutil.ignore_patterns("__pycache__")
    for package in ("", "core", "events", "calibration", "models", "quantum", "toolchain", "firmware_templates"):
        source = Path(__import__(f"qtrigger.{package}".rstrip("."), fromlist=["_"]).__file__).parent
        shutil.copytree(source, installed / "qtrigger" / package, ignore=ignored, dirs_exist_ok=True)
    for folder in (installed, *installed.rglob("*/")):
        folder.chmod(0o555)
    # Root may write anywhere, until it gives up that right.
    before = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if before:
        needs("setpriv")
    places = {"HOME": f"{installed}/missing", "PYTHONPATH": str(installed), "TMPDIR": str(tmp_path)}
    done = python(READ_ONLY, tmp_path, before=before, PYTHONSAFEPATH="1", NUMBA_CACHE_DIR="", **places)
    assert all("scores.npy: " in line for line in done.stderr.splitlines()), done.stderr
    assert (tmp_path / "out" / "calibration.html").exists()
    cache = tmp_path / f"qtrigger-cache-{os.getuid()}"
    assert {entry.name for entry in cache.iterdir()} == {"numba", "matplotlib"}
    assert cache.stat().st_mode & 0o777 == 0o700


def test_a_cache_folder_that_others_can_write_is_not_used(tmp_path):
    (shared := tmp_path / f"qtrigger-cache-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    script = "from qtrigger.core.caches import cache_variables; print(cache_variables()['KERAS_HOME'])"
    found = Path(python(script, HOME="relative", TMPDIR=str(tmp_path)).stdout.strip())
    assert found.parent != shared and found.parents[1] == tmp_path
