import json

import numpy as np
import pytest
from click.testing import CliRunner
from published import feature_states

import qtrigger
from qtrigger.cli.study_circuit import command
from qtrigger.studies.circuit import study_circuit
from qtrigger.studies.circuit_report import CircuitReport


@pytest.fixture
def unplotted(monkeypatch):
    monkeypatch.setattr(CircuitReport, "plots", lambda report: {})


def test_the_feature_map_is_scanned_on_the_files_events(tmp_path):
    random = np.random.default_rng(0)
    events = {"background": random.normal(0, 0.2, (640, 2, 2)), "s": random.normal(0.5, 0.6, (640, 2, 2))}
    for name, values in events.items():
        np.save(tmp_path / f"{name}.npy", values)
    scans = "--layers 2 --entanglement chain --entanglement ne0 --latent-size 2 --latent-size 3 --events 640 --json"
    files = ["--background", f"{tmp_path}/background.npy", "--signal", f"s={tmp_path}/s.npy"]
    done = CliRunner().invoke(command, [*scans.split(), *files, "--out", f"{tmp_path}/out"], catch_exceptions=False)
    chain, plain, wider = json.loads(done.stdout)["circuits"]
    assert (plain["entanglement"], wider["qubits"], list(wider["samples"])) == ("ne0", 3, ["uniform"])
    assert plain["samples"]["s"]["entanglement_capability"] < 1e-12 and not chain["synthetic"]
    for name, values in events.items():
        states, found = feature_states(values.reshape(-1, 4), 2), chain["samples"][name]
        concurrence = 2 * np.abs(states[:, 0] * states[:, 3] - states[:, 1] * states[:, 2])
        assert found["entanglement_capability"] == pytest.approx(np.mean(concurrence**2))
        gram = np.abs(states.conj() @ states.T)[np.triu_indices(640, 1)] ** 2
        assert found["kernel_variance"] == pytest.approx(gram.var(), rel=0.05)
    assert len(list((tmp_path / "out").glob("*.png"))) == 2


def test_names_give_untrained_circuits_on_synthetic_events(tmp_path, unplotted):
    qubits = {"qae-local": 4, "qae-nonlocal": 4, "reupload-1": 7, "reupload-3": 7, "qkmeans": 6, "qkmedians": 4}
    found = {each["name"]: each for each in study_circuit(list(qubits), tmp_path, events=500)["circuits"]}
    assert {name: each["qubits"] for name, each in found.items()} == qubits
    assert all(each["synthetic"] and len(each["samples"]) >= 3 for each in found.values())
    shallow, deep = (found[name]["samples"]["uniform"] for name in ("reupload-1", "reupload-3"))
    assert deep["entanglement_capability"] > shallow["entanglement_capability"]
    assert deep["expressibility"] < shallow["expressibility"]


def test_a_trigger_gives_its_trained_circuit_on_its_own_angles(built, tmp_path, unplotted):
    trigger, events = qtrigger.Trigger.open(built / "qae-local"), qtrigger.simulate("background", 64, 1)
    np.save(tmp_path / "same.npy", np.repeat(events[:1], 64, axis=0))
    (own,) = study_circuit(trigger, tmp_path / "out", events=256)["circuits"]
    assert set(own["samples"]) == {"uniform", "background", "a4l", "hch", "h0", "lq"} and own["synthetic"]
    (same,) = study_circuit(trigger, tmp_path / "out", background=tmp_path / "same.npy")["circuits"]
    assert same["samples"]["background"]["kernel_variance"] < 1e-20 < own["samples"]["background"]["kernel_variance"]
    for name, message in (("qae-wide", "qae-wide: has 29 qubits"), ("ae", "ae: is a classical model")):
        with pytest.raises(qtrigger.InputError, match=message):
            study_circuit(built / name, tmp_path / "refused")


@pytest.mark.parametrize(
    ("circuits", "settings", "message"),
    [
        ("qae-wide", {}, "qae-wide: has 29 qubits.* at most 18"),
        ((), {"latent_sizes": [19]}, "kernel, 19 qubits, L = 1, chain: has 19 qubits"),
        ("reupload-0", {}, "is no trigger folder, and no circuit's name"),
        ("qae-local", {"layers": [2]}, "add `kernel` to the circuits"),
        ((), {"events": 5}, "events: .* 5 was given"),
        ((), {"signals": {"s": "s.npy"}}, "signals need a --background"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(tmp_path, circuits, settings, message):
    with pytest.raises(qtrigger.InputError, match=message):
        study_circuit(circuits, tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()
