"""Every writer, under a limit on the size of files. A full disk fails the same calls."""

import subprocess
import sys
from pathlib import Path

LIMITED = """
import resource, sys
from pathlib import Path
import numpy as np
import qtrigger

out, trigger, features = Path(sys.argv[1]), sys.argv[2], np.random.default_rng(0).normal(size=(3000, 3))
writers = {
    "events.h5": lambda path: qtrigger.simulate_to_file(path, 9000),
    "converted.h5": lambda path: qtrigger.convert(out / "events.h5", path),
    "latents.h5": lambda path: qtrigger.simulate_to_file(path, 3000, sample="latent-narrow"),
    "table.csv": lambda path: qtrigger.simulate_to_file(path, 300, sample="susy"),
    "scores.npy": lambda path: qtrigger.score_to_file(trigger, out / "events.h5", path),
    "scores.parquet": lambda path: qtrigger.score_to_file(trigger, out / "events.h5", path),
    "folder": lambda path: qtrigger.calibrate_scores(features[:, 0], efficiency=0.1, out=path),
}
def contents():
    return {path: path.is_file() and path.read_bytes() for path in out.rglob("*")}

for name, write in writers.items():
    write(out / name)
before = contents()
for limit in (0, 2000, 20_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for name, write in writers.items():
        try:
            write(out / name)
        except qtrigger.InputError as error:
            assert str(error).startswith(f"{out / name}: cannot be written") and "ulimit -f" in str(error), error
        else:
            sys.exit(f"{name} was written")
assert contents() == before
"""


def test_a_writer_that_runs_out_of_room_names_its_output_and_leaves_the_earlier_one(tmp_path):
    trigger = Path(__file__).parents[1] / "released" / "4947ecf" / "objects" / "vae"
    done = subprocess.run([sys.executable, "-B", "-c", LIMITED, tmp_path, trigger], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
