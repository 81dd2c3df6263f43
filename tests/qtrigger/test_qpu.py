import json
import sys
from functools import cache

import numpy as np
import pennylane as qml
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM
from small_triggers import features, small_trigger

import qtrigger
from qtrigger.cli.qpu import command
from qtrigger.core.errors import InputError
from qtrigger.qpu.collecting import qpu_collect
from qtrigger.qpu.figures import run_report
from qtrigger.qpu.results import device_scores
from qtrigger.qpu.runs import DeviceRun
from qtrigger.qpu.submitting import qpu_submit
from qtrigger.quantum.reference import state_function
from support import contents


@pytest.fixture(scope="module")
def triggers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triggers")
    return cache(lambda kind: small_trigger(kind, folder))


@pytest.fixture(scope="module")
def calibrated(triggers):
    qtrigger.calibrate(triggers("qae"), features(2000, seed=5), efficiency=0.2, save=True)
    return qtrigger.Trigger.open(triggers("qae").folder)


@pytest.mark.parametrize("kind", ["qae", "qae swap-test", "reupload", "own", "kernel", "qkmeans", "qkmedians"])
def test_intervals_cover_the_exact_score_for_95_percent_of_events(kind, triggers, tmp_path):
    name, _, readout = kind.partition(" ")
    trigger, events = triggers(name), features(1500)
    # An odd size of job cuts through the circuits of single events.
    qpu_submit(trigger, events, tmp_path, shots=500, readout=readout or "direct", job_circuits=1499)
    run = DeviceRun.open(tmp_path)
    scores = device_scores(run, "none")
    exact = run.plan.ideal().reshape(scores.value.shape)
    assert 0.93 < np.mean((scores.low <= exact) & (exact <= scores.high)) < 0.97
    assert np.abs(exact - qtrigger.score(trigger, events).reshape(exact.shape)).max() < (
        0.6 if name == "reupload" else 0.05
    )


def test_the_commands_report_what_the_scores_file_holds(calibrated, tmp_path):
    samples, run = [features(150, seed=1), features(100, seed=2) / 2], tmp_path / "run"
    for name, events in zip(("background", "signal"), samples, strict=True):
        np.save(tmp_path / name, events)
    words = ["submit", calibrated.folder, tmp_path / "background.npy", "--signal", f"<b>$x={tmp_path}/signal.npy"]
    sent = CliRunner().invoke(command, list(map(str, [*words, "--out", run, "--shots", "1e3", "--json"])))
    assert json.loads(sent.stdout)["quote"]["shots"] == 250_000
    collected = CliRunner().invoke(command, ["collect", str(run)])
    assert (collected.exit_code, "Shots that this threshold needs" in collected.stdout) == (0, True)

    report, table = (
        json.loads((run / "report.json").read_text()),
        np.genfromtxt(run / "scores.csv", delimiter=",", names=True),
    )
    assert np.array_equal(table["firmware"], qtrigger.score(calibrated, np.vstack(samples)))
    for kind in ("device", "ideal", "firmware"):
        assert report["auc"]["<b>$x"][kind] == pytest.approx(roc_auc_score(table["sample"], table[kind]))
    cut = calibrated.record.thresholds[0].threshold_value
    assert report["cut"]["scores"]["device"]["lost"] == np.sum((table["firmware"] >= cut) & (table["device"] < cut))
    assert report["errors"]["device"]["bias"] == pytest.approx(np.mean(table["device"] - table["ideal"]))
    assert report["shots_needed"]["margins"][2]["shots"] == pytest.approx(1.96**2 * (1 - cut) / cut / 0.03**2, abs=2)
    assert report["circuits"][0]["two_qubit_gates"] == 2
    assert "<b>" not in (run / "report.html").read_text()
    raw = np.load(run / "counts" / "00000.npz")
    anomalous = np.bincount(raw["circuit"], raw["shots"] * raw["strings"][raw["string"]].any(axis=1))
    assert np.allclose(anomalous / 1000, table["device"])


def test_the_stated_shots_place_a_sum_as_closely_as_stated(triggers, tmp_path):
    def at(shots):
        qpu_submit(triggers("kernel"), features(600), tmp_path / str(shots), shots=shots)
        return DeviceRun.open(tmp_path / str(shots))

    run = at(200)
    scores, ideal = device_scores(run, "none"), run.plan.ideal()
    columns = {"device": scores.value, "low": scores.low, "high": scores.high, "firmware": run.events.firmware}
    columns = {name: each[:, 0] for name, each in columns.items()} | {"ideal": ideal, "sample": run.events.sample}
    cut = float(np.median(ideal))
    needed = run_report(run, columns, scores.variance[:, 0], cut).shots_needed.margins[1]
    errors = device_scores(at(needed.shots), "none").value[:, 0] - ideal
    assert 0.91 < np.mean(np.abs(errors[np.argsort(np.abs(ideal - cut))[:300]]) < needed.distance) < 0.985


def test_events_are_selected_by_the_firmwares_scores(calibrated, tmp_path):
    events = features(70_000)
    scores, cut = qtrigger.score(calibrated, events), calibrated.record.thresholds[0].threshold_value
    for number, (settings, wanted) in enumerate(
        [
            ({"top": 50}, np.sort(np.argsort(-scores, kind="stable")[:50])),
            ({"fired": True, "first": 300}, np.flatnonzero(scores[:300] >= cut)),
        ]
    ):
        qpu_submit(calibrated, events, tmp_path / str(number), **settings)
        chosen = DeviceRun.open(tmp_path / str(number)).events
        assert np.array_equal(chosen.event, wanted)
        assert np.array_equal(chosen.firmware[:, 0], scores[wanted])


def test_a_machine_is_trained_on_a_devices_gram_matrix(triggers, tmp_path):
    trigger, gram, run = triggers("kernel"), tmp_path / "gram", tmp_path / "run"
    qpu_submit(trigger, features(30, seed=3), gram, gram=True, shots=10**6, job_circuits=100)
    sent = qpu_submit(trigger, features(20), run, machine=gram, shots=10**6)
    states = state_function(trigger.detector.head.machine.circuit)
    training, test = (states(DeviceRun.open(folder).events.features) for folder in (gram, run))
    exact = np.abs(training @ training.conj().T) ** 2
    assert np.abs(qpu_collect(gram).gram - exact).max() < 0.003
    machine = OneClassSVM(kernel="precomputed", nu=0.1).fit(exact)
    wanted = -machine.decision_function(np.abs(test @ training.conj().T) ** 2)
    assert np.abs(device_scores(DeviceRun.open(run), "none").value[:, 0] - wanted).max() < 0.005
    assert sent.quote.circuits == 20 * len(machine.support_) < 20 * 30


def test_extrapolation_removes_most_of_a_fake_devices_error(triggers, tmp_path):
    # Noise moves a low score most.
    lowest = features(500)[np.argsort(qtrigger.score(triggers("qae"), features(500)))[:10]]
    qpu_submit(triggers("qae"), lowest, tmp_path, backend="FakeToronto", shots=20_000)
    run = DeviceRun.open(tmp_path)
    plain, readout, full = (
        np.abs(device_scores(run, each).value[:, 0] - run.plan.ideal()).mean() for each in ("none", "readout", "gates")
    )
    assert 2 * full < readout < plain
    first, second = (run.attempts(job)[0].footprint for job in run.jobs)
    assert (first.read, first.two_qubit_gates, second.two_qubit_gates) == (second.read, 2, 6)


@pytest.mark.parametrize(
    ("backend", "excited", "shots", "chosen"),
    [
        ("FakeToronto", True, 4096, "gates"),
        ("FakeToronto", False, 4096, "readout"),
        ("FakeToronto", True, 100, "readout"),
        ("FakeManila", True, 4096, "readout"),
    ],
)
def test_the_default_extrapolates_only_where_gates_err_more_than_that_costs(
    backend, excited, shots, chosen, triggers, tmp_path
):
    """The lowest features are angles near 0, which FakeToronto's slow gates hardly disturb."""
    events = features(5) if excited else features(5) / 100 - 0.95
    qpu_submit(triggers("qae"), events, tmp_path, backend=backend, shots=shots)
    assert DeviceRun.open(tmp_path).record.request.mitigation == chosen


def test_a_run_keeps_its_mitigation_when_the_default_is_now_another(triggers, tmp_path):
    qpu_submit(triggers("qae"), features(2), tmp_path, backend="FakeManila", shots=10, mitigation="gates")
    (tmp_path / "counts" / "00001.npz").unlink()
    assert qpu_submit(triggers("qae"), features(2), tmp_path, backend="FakeManila", shots=10).jobs == {"done": 2}


def test_a_snapshot_without_timings_runs_and_one_that_qiskit_cannot_map_is_refused(triggers, tmp_path):
    assert qpu_submit(triggers("qae"), features(2), tmp_path, backend="FakeAlmaden", shots=10).quote.seconds is None
    with pytest.raises(InputError, match="cannot map the circuit"):
        qpu_submit(triggers("qae"), features(2), tmp_path / "other", backend="FakeCairo", shots=10)


def test_an_unknown_pennylane_device_is_paid_and_a_lost_job_is_resent_only_on_request(triggers, tmp_path, monkeypatch):
    executed, secret = [], "a-made-up-key-51c2"

    class Rented(qml.devices.DefaultQubit):
        def execute(self, circuits, execution_config=None):
            executed.append(len(circuits))
            if len(executed) == 2:
                raise ConnectionError(f"no answer for {secret}")
            return super().execute(circuits, execution_config)

    monkeypatch.setitem(qml.plugin_devices, "rented.qubit", None)
    monkeypatch.setattr(qml, "device", lambda name, wires: Rented(wires))
    monkeypatch.setenv("RENTED_API_KEY", secret)

    def submit(**settings):
        fixed = {"backend": "rented.qubit", "shots": 10, "job_circuits": 2, "mitigation": "readout"}
        return qpu_submit(triggers("qae"), features(5), tmp_path, **fixed | settings)

    with pytest.raises(InputError, match="not confirmed"):
        submit()
    with pytest.raises(InputError, match=r"no answer for \[hidden\]"):
        submit(confirm=True)
    assert (submit(confirm=True).jobs, executed) == ({"done": 2, "unknown": 1}, [10, 10, 9])
    assert (submit(confirm=True, resend_lost=True).jobs, executed) == ({"done": 3}, [10, 10, 9, 10])


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("kmeans", {}, "is a classical model"),
        ("own", {"fired": True}, "has no threshold"),
        ("own", {"gram": True}, "for quantum kernel machines"),
        ("own", {"readout": "swap-test"}, "for quantum autoencoders"),
        ("own", {"shots": 0}, "--shots is a whole number from 1"),
        ("own", {"top": -1}, "--top is a whole number"),
        ("own", {"signals": {"background": features(2)}}, "cannot be called background"),
        ("kernel", {"gram": True}, "1 to 10,000,000 circuits, and these events need 12,497,500"),
        ("kernel", {"machine": "nowhere"}, "is not a run"),
        ("kernel", {"job_circuits": 1}, "at most 10,000 jobs"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(kind, settings, message, triggers, tmp_path):
    with pytest.raises(InputError, match=message):
        qpu_submit(triggers(kind), features(5000), tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(triggers, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "qiskit_ibm_runtime", None)
    with pytest.raises(InputError, match=r"qtrigger\[ibm\]"):
        qpu_submit(triggers("qae"), features(5), tmp_path, backend="fake_toronto")


def test_neither_a_changed_request_nor_a_foreign_folder_is_written_to(triggers, tmp_path):
    trigger, run = triggers("qae"), tmp_path / "run"
    qpu_submit(trigger, features(5), run)
    (run / "scores.csv").write_text("mine")
    before = contents(tmp_path)
    for message, attempt in {
        r"shots \(4096, not 10\)": lambda: qpu_submit(trigger, features(5), run, shots=10),
        "other settings: events": lambda: qpu_submit(trigger, features(5, seed=1), run),
        "other settings: trigger": lambda: qpu_submit(triggers("own"), features(5), run),
        "holds files, and is not a run": lambda: qpu_submit(trigger, features(5), tmp_path),
        "qtrigger did not write it": lambda: qpu_collect(run),
    }.items():
        with pytest.raises(InputError, match=message):
            attempt()
    assert contents(tmp_path) == before
    (run / "scores.csv").unlink()
    (run / "counts" / "00000.npz").write_bytes(before["run/counts/00000.npz"][:100])
    with pytest.raises(InputError, match=r"00000\.npz: cannot be read"):
        qpu_collect(run)
