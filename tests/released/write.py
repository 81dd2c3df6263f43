"""Writes small samples of every stored format, and the answers that they give, for test_released_formats.py.

Run it once for a release, with that release installed: `python tests/released/write.py tests/released/4947ecf`.
Never write a release's folder again with later code, since the samples stand for what its users have on disk.

The files are the release's own bytes, with three exceptions: the scratch folder's path becomes /data, test vectors are
cut short, and files are left out (pages, plots, libraries, hls4ml's own files and most firmware).
All events are synthetic.
"""

import json
import sys
import tempfile
from pathlib import Path

import h5py
import hls4ml
import keras
import numpy as np
import onnx
import pennylane as qml
from qkeras import QActivation, QDense

import qtrigger
from qtrigger.models.quantised import to_qkeras

SCORED_EVENTS, TEST_VECTORS = 100, 100
WITH_FIRMWARE = ("objects/qae-embedded", "compiled/qkeras")
# The events that each folder's triggers read.
EVENTS = {"objects": "objects", "classifiers": "features", "latent": "latents", "compiled": "features"}

TYPED = {
    "objects.yaml": """\
seed: 3
data:
  training_events: 20000
  branches:
    unit: MeV
    level1: true
    met: {pt: sum_et, phi: sum_phi}
    electron: {pt: e_et, eta: e_eta, phi: e_phi}
    muon: {pt: mu_et, eta: mu_eta, phi: mu_phi}
    jet: {pt: j_et, eta: j_eta, phi: j_phi}
synthetic: {calibration_events: 5000, test_events: 5000, signal_events: 200}
encoding: {kind: surprise, bins_per_octave: 1}
embedding:
  hidden: [4]
  outputs: 4
  precision: {sparsity: [0.85, 0.3]}
  training: {steps: 400}
models:
  ae: {kind: autoencoder, hidden: [3], training: {steps: 200}}
  vae: {kind: variational, hidden: [4], latent: 2, training: {steps: 200}}
  qae-embedded: {kind: quantum-autoencoder, training: {steps: 20}}
firmware: {part: xcvu9p-flga2104-2L-e, clock_mhz: 240.474, threshold_ports: 4}
calibration: {efficiency: 0.02}
""",
    "classifiers.yaml": """\
version: 1
data:
  labelled: [labelled.csv]
  columns: [lepton_pt, met, angle]
  label: truth
inputs: {format: features, width: 8}
encoding: {kind: standard, bits: 8, reach: 8}
models:
  mlp: {kind: classifier, hidden: [3], training: {steps: 200}}
  tensor-train: {kind: reuploading, layers: 1, training: {steps: 50}, surrogate: {form: tensor-train, error: 0.3}}
  state-vector: {kind: reuploading, layers: 2, training: {steps: 50}, surrogate: {form: state-vector, error: 0.3}}
calibration: {efficiency: 0.05}
robustness: {events: 200, realisations: 2}
""",
    "latent.yaml": """\
data:
  background: [latent-training.npy]
  signals: {shifted: latent-signal.npy}
  train_on_first: true
  training_share: 0.3
inputs: {format: features, width: 7, range: [-1, 1]}
encoding: {kind: raw}
models:
  qae-plain:
    kind: quantum-autoencoder
    entangler: nonlocal
    angles: span
    training: {steps: 20}
    surrogate: {precision_bits: 5}
  kernel: {kind: quantum-kernel, layers: 2, events: 40, nu: 0.2, surrogate: {sines: cordic}}
  rbf: {kind: rbf, events: 40, nu: 0.1}
  kmeans: {kind: clusters, centres: means, events: 40}
  qkmedians: {kind: clusters, centres: medians, quantum: true, events: 40}
calibration: {efficiency: 0.04}
""",
    "menu.yaml": """\
input_rate: 1MHz
budget: 150kHz
triggers: {anomaly: objects/qae-embedded}
prescales: {table: prescales.csv, column: high}
seeds:
  TripleLepton: count(lepton) >= 3
  DoubleJet: {cut: "count(jet[abs(eta) < 2.5 and pt >= threshold]) >= 2", threshold: 40, rate: 60kHz}
  MuonNearJet: {cut: "delta_r(muon, jet) < 1.5 and met > 20", tune: false}
  AnomalyLoose: {trigger: anomaly, working_point: Loose, rate: 80kHz}
  AnomalyWithMuon: {trigger: anomaly, working_point: Tight, cut: "pt(muon) >= 10", tune: false}
""",
    "prescales.csv": """\
Index,Name,low,high
0,TripleLepton,1,1
1,DoubleJet,1,2
2,MuonNearJet,1,5
3,AnomalyLoose,1,1
4,AnomalyWithMuon,0,1
""",
}

# For each device run: its trigger and the keywords of qpu_submit. `machine` names another run.
RUNS = {
    "autoencoder": ("objects/qae-embedded", {"first": 12, "shots": 200, "seed": 1}),
    "swap-test": ("latent/qae-plain", {"top": 6, "shots": 200, "readout": "swap-test"}),
    "gram": ("latent/kernel", {"first": 8, "shots": 200, "gram": True}),
    "machine": ("latent/kernel", {"top": 5, "shots": 200, "machine": "gram"}),
    "clusters": ("latent/qkmedians", {"first": 6, "shots": 200}),
    "classifier": ("classifiers/state-vector", {"first": 6, "shots": 200}),
    "unfinished": ("objects/qae-embedded", {"first": 12, "shots": 200, "job_circuits": 4}),
}


def write_events(work):
    random = np.random.default_rng(0)

    def features(count, shift):
        values = random.normal(size=(count, 3)) * [0.4, 0.5, 1] + shift
        return np.column_stack([np.exp(values[:, :2]), values[:, 2]]).round(3)

    def latents(count, shift):
        return np.tanh(random.normal(shift, 0.3, (count, 2, 2))).astype(np.float32)

    jets = np.zeros((24, 2, 100, 3), np.float32)
    jets[:, :, :12, :2] = random.normal(0, 0.2, (24, 2, 12, 2))
    jets[:, :, :12, 2] = -np.sort(-random.exponential(40, (24, 2, 12)))
    events = {
        "objects": qtrigger.simulate("background", 1000, seed=1),
        "objects_signal": qtrigger.simulate("a4l", 50, seed=1),
        "features": features(500, 0),
        "latents": latents(500, 0),
        "latent_training": latents(1000, 0),
        "jets": jets,
    }
    np.savez_compressed(work / "events.npz", **events)
    np.save(work / "latent-training.npy", events["latent_training"])
    np.save(work / "latent-signal.npy", latents(100, 0.4))
    np.save(work / "jets.npy", jets)
    table = np.column_stack([np.vstack([features(2000, 0), features(1000, 0.6)]), np.arange(3000) >= 2000])
    np.savetxt(work / "labelled.csv", table, "%g", ",", header="lepton_pt,met,angle,truth", comments="")
    for name, text in TYPED.items():
        (work / name).write_text(text)
    return events


def compile_models(work, features):
    keras.utils.set_random_seed(0)
    weights = {"kernel_quantizer": "quantized_bits(5,0,alpha=1)", "bias_quantizer": "quantized_bits(5,0)"}
    layers = [QActivation("quantized_bits(8,3)"), QDense(4, **weights), QActivation("quantized_relu(6,2)")]
    quantised = keras.Sequential([keras.Input((3,)), *layers, QDense(2, **weights)])
    qtrigger.compile(quantised, work / "compiled/qkeras", data=features, score="sum-of-squares")

    random, helper = np.random.default_rng(1), onnx.helper
    shapes = {"w1": (3, 4), "b1": (4,), "w2": (4, 2), "b2": (2,)}
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["x", "w1", "b1"], ["hidden"]),
            helper.make_node("Relu", ["hidden"], ["active"]),
            helper.make_node("Gemm", ["active", "w2", "b2"], ["y"]),
        ],
        "float",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [None, 3])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None, 2])],
        [onnx.numpy_helper.from_array(random.normal(size=shape).astype("f4"), name) for name, shape in shapes.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    qtrigger.compile(model, work / "compiled/onnx", data=features, output=1)

    @qml.qnode(qml.device("default.qubit", wires=3))
    def circuit(features, weights):
        qml.AngleEmbedding(features, wires=range(3))
        qml.BasicEntanglerLayers(weights, wires=range(3))
        return qml.expval(qml.Z(2))

    arguments = {"weights": np.array([[0.1, 0.7, -0.4]])}
    qtrigger.compile(circuit, work / "compiled/qnode", data=features, arguments=arguments, error=0.05)


def write_triggers(work, events):
    for name in ("objects", "classifiers", "latent"):
        qtrigger.build(work / f"{name}.yaml", work / name)
    compile_models(work, events["features"])


def write_uses(work, events):
    """What a user does with finished triggers: working points, a tuned menu and device runs. Also the jet encoder."""
    points = {"Loose": 0.1, "Medium": 0.05, "Tight": 0.015}
    qtrigger.calibrate(work / "objects/qae-embedded", events["objects"], points=points, save=True)
    qtrigger.calibrate(work / "compiled/qkeras", events["features"], efficiency=0.1, port=1, save=True)
    signals = {"a4l": events["objects_signal"]}
    qtrigger.tune_menu(work / "menu.yaml", events["objects"], work / "tuned", signals=signals)
    for name, (trigger, settings) in RUNS.items():
        given = settings | ({"machine": work / "runs" / settings["machine"]} if "machine" in settings else {})
        given |= {"signals": signals} if name == "autoencoder" else {}
        qtrigger.qpu_submit(work / trigger, events[EVENTS[trigger.split("/")[0]]], work / "runs" / name, **given)
    # As after a kill during the second of three jobs: its attempt is noted, and the third was never sent.
    for file in ("counts/00001.npz", "counts/00002.npz", "jobs/00002.json"):
        (work / "runs/unfinished" / file).unlink()
    qtrigger.encode_jets(work / "jets.npy", work / "jets", columns=["d_eta", "d_phi", "pt"], latent_size=1, epochs=2)


def trigger_answers(folder, events):
    trigger = qtrigger.Trigger.open(folder)
    scored = events[:SCORED_EVENTS].reshape(SCORED_EVENTS, -1)
    codes, _ = trigger.inputs.digitise(scored)
    arrays = {engine: qtrigger.score(trigger, scored, engine=engine) for engine in ("emulator", "float")}
    arrays |= {"integers": trigger.emulator.scores(codes), "detector": trigger.detector.scores(codes)}
    if trigger.detector.front.embedding:
        arrays["front"] = trigger.detector.front(codes)
        model = to_qkeras(trigger.detector.front.embedding)
        arrays["qkeras"] = np.asarray(model(codes.astype(np.float32) % 16 / 4))
    cuts = {"asked": {"efficiency": 0.08}} | ({} if folder.parent.name == "compiled" else {"built": {}})
    answers = {"program_hash": trigger.program.hash, "thresholds": trigger.thresholds}
    for name, target in cuts.items():
        cut = qtrigger.calibrate(trigger, events, **target)
        answers[name] = {"threshold": cut.threshold, "threshold_value": cut.threshold_value, "passed": cut.passed}
    return answers, arrays


def write_answers(work, events):
    answers, arrays = {"triggers": {}, "recipes": {}, "menus": {}, "runs": {}}, {}
    for record in sorted(work.glob("*/*/trigger.json")):
        name = record.parent.relative_to(work).as_posix()
        answers["triggers"][name], found = trigger_answers(record.parent, events[EVENTS[name.split("/")[0]]])
        arrays |= {f"{name}/{key}": values for key, values in found.items()}
    for build in ("objects", "classifiers", "latent"):
        answers["recipes"][build] = qtrigger.load_recipe(work / f"{build}.yaml").model_dump(mode="json")
    for name in ("menu.yaml", "tuned/tuned-menu.yaml"):
        rates = qtrigger.menu_rates(work / name, events["objects"], signals={"a4l": events["objects_signal"]})
        answers["menus"][name] = {key: rates[key] for key in ("total", "seeds", "overlaps_hz", "signals")}
    for name, (trigger, settings) in RUNS.items():
        answers["runs"][name] = {"trigger": trigger, "settings": settings}
        scores = qtrigger.qpu_collect(work / "runs" / name).scores
        arrays |= {f"runs/{name}/{column}": values for column, values in scores.items()}
    with h5py.File(work / "jets/background.h5") as file:
        arrays["jets/latents"] = file["latent_space"][:]
    (work / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")
    np.savez_compressed(work / "answers.npz", **arrays)


def kept_files(work):
    patterns = [
        *TYPED,
        *("events.npz", "answers.*", "jets/encoder.npz", "tuned/tuned-menu.yaml", "*/built-recipe.yaml"),
        *(f"*/*/{file}" for file in ("trigger.json", "program.json", "model.json", "hardware/estimate.json")),
        *(f"{folder}/{file}" for folder in (*EVENTS, "compiled/*") for file in ("report.json", ".qtrigger-files.json")),
        *("runs/**/*", *(f"{trigger}/**/*" for trigger in WITH_FIRMWARE)),
    ]
    files = {file for pattern in patterns for file in work.glob(pattern) if file.is_file()}
    return sorted(file for file in files if file.suffix not in (".html", ".png", ".so") and not from_hls4ml(file))


def from_hls4ml(file):
    """Whether hls4ml copied it from its templates, or filled one in for its own Python bridge."""
    if file.name == "build_lib.sh" or file.name.endswith("_bridge.cpp"):
        return True
    templates = Path(hls4ml.__file__).parent / "templates"
    name = file.as_posix().partition("/hls/")[2].removeprefix("firmware/")
    originals = (templates / backend / name for backend in ("vivado", "vitis"))
    return any(original.is_file() and original.read_bytes() == file.read_bytes() for original in originals)


def store(work, out):
    for file in kept_files(work):
        content = file.read_bytes()
        if file.suffix == ".dat":
            rows = content.splitlines(keepends=True)
            content = b"".join(rows[:: len(rows) // TEST_VECTORS])
        elif file.suffix not in (".npy", ".npz"):
            content = content.replace(bytes(work), b"/data")
        stored = out / file.relative_to(work)
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(content)


def main(out):
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch).resolve()
        events = write_events(work)
        write_triggers(work, events)
        write_uses(work, events)
        write_answers(work, events)
        store(work, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
