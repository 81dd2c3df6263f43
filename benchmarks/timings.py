"""Every command on a small input and on a large one, as a process and as a call within one."""

import contextlib
import io
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import onnx
from common import OUT, ROOT, Row, command, default_build, seconds

import qtrigger
from qtrigger.cli import command as in_process

WORK = OUT / "timings"
# A call is not timed again on an input whose process took longer than this.
_LONGEST_SECONDS = 5
_SLOW = ("data encode", "verify", "build", "compile", "study latent")


def _file(name: str, make: Callable[[object], object]) -> object:
    if not (WORK / name).exists():
        make(WORK / name)
    return WORK / name


def _events(count: int) -> object:
    return _file(f"events{count}.h5", lambda path: qtrigger.simulate_to_file(path, count, seed=77))


def _scores(count: int) -> object:
    return _file(f"scores{count}.npy", lambda path: np.save(path, np.random.default_rng(0).exponential(size=count)))


def _jets(count: int) -> object:
    return _file(
        f"jets{count}.npy", lambda path: np.save(path, np.random.default_rng(0).random((count, 2, 100, 3), np.float32))
    )


def _network(weights: int) -> object:
    """A float ONNX network of 57 inputs and one hidden layer, with nine tenths of its weights pruned."""

    def make(path: object) -> None:
        random, units = np.random.default_rng(0), weights // 58
        matrices = [
            random.normal(0, 0.1, shape) * (random.random(shape) < kept)
            for shape, kept in (((57, units), 0.1), ((units, 1), 1))
        ]
        text = "network (float[N, 57] x) => (float[N, 1] y) { a = MatMul(x, w0) b = Relu(a) y = MatMul(b, w1) }"
        model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 13]> {text}')
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(each.astype(np.float32), f"w{at}") for at, each in enumerate(matrices)
        )
        onnx.save(model, str(path))

    return _file(f"network{weights}.onnx", make)


def _works() -> list[tuple[str, str, int, int, Callable[[int], list[object]]]]:
    """(command, what is counted, the small and the large count, the arguments for a count)."""
    trigger, wide, out = default_build() / "qae-local", default_build() / "qae-wide", WORK / "out"
    menu, folder = [ROOT / "examples" / "menu.yaml", "--trigger", f"anomaly={wide}"], ["--out", out / "folder"]
    loose, signal = ["--efficiency", 1e-2], ["--signal", f"a4l={_events(1000)}"]
    latents = ["--latent-size", 8, "--training-size", 600, "--layers", 3, "--entanglement", "chain"]
    return [
        ("data simulate", "events", 10**3, 10**7, lambda n: ["--events", n, "--out", out / "made.h5"]),
        ("data inspect", "events", 10**3, 10**7, lambda n: [_events(n)]),
        ("data convert", "events", 10**3, 10**6, lambda n: [_events(n), "--out", out / "made.h5"]),
        (
            "data encode",
            "events, one epoch",
            100,
            10**4,
            lambda n: ["--background", _jets(n), "--columns", "d_eta,d_phi,pt", "--epochs", 1, *folder],
        ),
        ("score", "events", 10**3, 10**7, lambda n: [trigger, _events(n), "--out", out / "scores.npy"]),
        ("calibrate", "events", 10**3, 10**7, lambda n: [trigger, _events(n), *loose]),
        ("calibrate", "scores", 10**3, 10**8, lambda n: [_scores(n), *loose]),
        ("menu rates", "events", 10**3, 10**7, lambda n: [*menu, _events(n), *folder]),
        ("menu tune", "events", 10**5, 10**7, lambda n: [*menu, _events(n), *signal, *folder]),
        ("verify", "events", 10**3, 10**5, lambda n: [trigger, _events(n)]),
        (
            "build",
            "events, `qae-wide`",
            10**5,
            10**7,
            lambda n: ["anomaly", "--model", "qae-wide", "--background", _events(n), *loose, *folder],
        ),
        ("compile", "weights", 500, 50_000, lambda n: [_network(n), "--data", _events(1000), *folder]),
        ("export", "inputs read", 19, 57, lambda n: [trigger if n == 19 else wide, "--out", out / "trigger.onnx"]),
        ("qpu submit", "events", 100, 10**4, lambda n: [trigger, _events(10**5), "--first", n, *folder]),
        (
            "study robustness",
            "events",
            10**3,
            2 * 10**5,
            lambda n: [trigger, "--background", _events(n), *signal, *folder],
        ),
        (
            "study training-size",
            "events",
            10**3,
            5 * 10**5,
            lambda n: ["anomaly", "--model", "qae-wide", "--size", n, "--seeds", 1, *folder],
        ),
        (
            "study surrogates",
            "word lengths",
            1,
            6,
            lambda n: [trigger, *(each for bits in range(6, 6 + n) for each in ("--bits", bits)), *folder],
        ),
        ("study latent", "events", 10**3, 10**5, lambda n: [*latents, "--events", n, *folder]),
        ("study circuit", "states", 500, 50_000, lambda n: [*latents[:2], *latents[4:], "--events", n, *folder]),
    ]


def _call(*arguments: object) -> None:
    """A command only parses and prints, so this is the time of its Python function."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        in_process.main(list(map(str, arguments)), standalone_mode=False)


def _timed(run: Callable[..., object], arguments: list[object]) -> float:
    shutil.rmtree(WORK / "out", ignore_errors=True)
    taken = seconds(partial(run, *arguments))
    if arguments[:2] == ["qpu", "submit"]:
        taken += seconds(partial(run, "qpu", "collect", arguments[-1]))
    return taken


def timings() -> Iterator[Row]:
    WORK.mkdir(parents=True, exist_ok=True)
    for arguments in (["--help"], ["init", "anomaly", "--out", WORK / "out" / "recipe.yaml"]):
        taken = min(_timed(command, arguments) for _ in range(3))
        yield (
            f"`{arguments[0]}`",
            f"{taken:.2f} s",
            "0.5 s" * (len(arguments) == 1),
            taken < 0.5 if len(arguments) == 1 else None,
        )
    for name, unit, small, large, arguments_for in _works():
        few, many = ([*name.split(), *arguments_for(count)] for count in (small, large))
        # The first run fills the caches of compiled code. Start-up is a small part of the slow commands.
        slow = name in _SLOW
        calls = [] if slow else [min(_timed(_call, few) for _ in range(2))]
        processes = [_timed(command, each) for each in (few, many)]
        calls += [_timed(_call, many)] if processes[1] < _LONGEST_SECONDS and not slow else []
        shown = [
            ", ".join(f"{taken:.{3 if taken < 0.1 else 2 if taken < 1 else 1}f} s" for taken in each)
            for each in (processes, calls)
        ]
        print(name, *shown, sep=" | ", file=sys.stderr)
        yield f"`{name}`: {small:,} and {large:,} {unit}", shown[0] + f"; as a call, {shown[1]}" * (not slow), "", None
    shutil.rmtree(WORK)
