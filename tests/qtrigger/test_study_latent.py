import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from published import LATENT_FILES
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score, roc_curve

from qtrigger import InputError
from qtrigger.cli.study_latent import command
from qtrigger.studies.latent import study_latent
from qtrigger.studies.latent_figures import separation
from qtrigger.studies.latent_report import LatentReport

ONE_POINT = {"layers": [1], "entanglements": ["chain"], "training_sizes": [40]}


@pytest.fixture
def unplotted(monkeypatch):
    monkeypatch.setattr(LatentReport, "plots", lambda report: {})


@pytest.fixture
def files(tmp_path):
    """Latents of sizes 2 and 3."""
    random = np.random.default_rng(0)
    for name, size in ((name, size) for name in ("qcd", "other", "signal") for size in (2, 3)):
        np.save(tmp_path / f"{name}-{size}.npy", random.normal(0.2 * (name == "signal"), 0.2, (300, 2, size)))
    return tmp_path


def test_real_dijets_give_the_reference_table(shared_data, tmp_path):
    training, background, signal = (shared_data / "latent" / name for name in LATENT_FILES)
    given = ["--training", training, "--background", background, "--signal", f"$G_<b>={signal}", "--out", tmp_path]
    scans = ["--training-size", 600, "--layers", 3, "--layers", 1, "--entanglement", "chain"]
    done = CliRunner().invoke(command, list(map(str, given + scans)), catch_exceptions=False)
    results = json.loads((tmp_path / "latent.json").read_text())
    models = results["reference"]["models"] | {
        key: each[0]["models"]["kernel"] for key, each in results["scans"].items()
    }
    found = {name: model["$G_<b>"] for name, model in models.items()}
    table = {
        name: (round(each["auc"]["value"], 4), round(each["rejection"]["0.8"]["value"])) for name, each in found.items()
    }
    expected = {"kernel": (0.9961, 1667), "rank": (0.9960, 1429), "layers": (0.9940, 526), "rbf": (0.9946, 588)}
    assert {name: table[name] for name in expected} == expected
    assert (table["distance to mean"][0], table["kmeans"][0]) == (0.9948, 0.9733)
    assert (table["qkmeans"], table["qkmedians"]) == (table["kmeans"], table["kmedians"])
    delta = found["kernel"]["delta_qc"]["0.8"]
    assert (delta["rival"], delta["value"]) == ("rbf", 17 / 6) and not results["synthetic"]
    assert "1,667 [" in done.stdout and "synthetic" not in done.stdout
    assert "_<b>" not in (tmp_path / "latent.html").read_text()


def test_figures_are_scikit_learns_in_all_and_in_each_fold():
    random = np.random.default_rng(0)
    background, signal = random.normal(size=1003).round(1), random.normal(1.5, size=507).round(1)

    def expected(background, signal):
        labels, scores = np.repeat([0, 1], [len(background), len(signal)]), np.append(background, signal)
        false, true, _ = roc_curve(labels, scores, drop_intermediate=False)
        return roc_auc_score(labels, scores), 1 / false[true >= 0.8][0], false[true >= 0.5][0]

    found = separation(background, signal, random)[0].as_json()
    area, rejection = found["auc"], found["rejection"]["0.8"]
    folds = np.array([expected(background[fold::5], signal[fold::5]) for fold in range(5)])
    assert [area["value"], rejection["value"]] == pytest.approx(expected(background, signal)[:2])
    for key, values in (("mean", folds.mean(axis=0)), ("deviation", folds.std(axis=0, ddof=1))):
        assert [area[key], rejection[key], found["roc"][key][24]] == pytest.approx(values)


def test_few_passing_events_give_exact_intervals_and_none_give_a_limit():
    def passing(count):
        return separation(2.0 * (np.arange(10_000) < count), np.ones(100), np.random.default_rng(count))

    (none, nothing), (few, six), (_, seventeen) = map(passing, (0, 6, 17))
    limits = binomtest(6, 10_000).proportion_ci()
    assert few.rejection["0.8"].interval == pytest.approx([1 / limits.high, 1 / limits.low], rel=0.03)
    shares = np.array(binomtest(17, 23).proportion_ci())
    assert six["0.8"].against("rbf", seventeen["0.8"]).interval == pytest.approx(shares / (1 - shares), rel=0.04)

    empty = none.rejection["0.8"].as_json()
    assert empty["interval"] == [pytest.approx(10_000 / np.log(40), rel=0.03), None] and empty["value"] is None
    assert nothing["0.8"].against("rbf", nothing["0.8"]).as_json() == {
        "rival": "rbf",
        "value": None,
        "interval": [0, None],
    }
    partly = passing(3)[0].rejection["0.8"]
    assert (partly.passed_in_folds, partly.mean, partly.value) == ([1, 1, 1, 0, 0], None, 10_000 / 3)


def test_intervals_cover_when_the_signal_is_the_small_sample():
    random, true = np.random.default_rng(0), 1 / norm.sf(2 - norm.ppf(0.8))
    found = [separation(random.normal(size=5000), random.normal(2, size=100), random)[0] for _ in range(60)]
    low, high = np.transpose([each.rejection["0.8"].interval for each in found])
    assert np.mean((low < true) & (true < high)) >= 0.88 and np.median(high / low) < 3.2


def test_globs_group_by_size_and_only_the_rest_of_the_background_tests(files, unplotted):
    given = {"background": files / "qcd-*.npy", "signals": {"s": files / "signal-*.npy"}, "models": ["rbf"]}
    results = study_latent(files / "out", training_sizes=[40, 100], **given)
    points = results["scans"]["latent_size"] + results["scans"]["training_size"]
    assert [(each["latent_size"], each["training_size"]) for each in points] == [(2, 40), (3, 40), (2, 40), (2, 100)]
    for point in points:
        qcd, signal = (np.load(files / f"{name}-{point['latent_size']}.npy") for name in ("qcd", "signal"))
        scores = np.sum((np.vstack([qcd[100:], signal]) - qcd[: point["training_size"]].mean(axis=0)) ** 2, axis=(1, 2))
        area = point["models"]["distance to mean"]["s"]["auc"]["value"]
        assert area == pytest.approx(roc_auc_score(np.arange(500) >= 200, scores))
    assert study_latent(files / "out", **given)["reference"]["training_size"] == 150


def test_shots_reach_the_scores_of_the_qk_models_alone(files, unplotted):
    given = {"background": files / "qcd-2.npy", "signals": {"s": files / "signal-2.npy"}, "training_sizes": [40]}
    exact, noisy = (
        study_latent(files / "out", models=["qkmeans", "kmeans"], shots=shots, **given)["reference"]["models"]
        for shots in (None, 2)
    )
    assert exact["qkmeans"]["s"]["auc"] == exact["kmeans"]["s"]["auc"] == noisy["kmeans"]["s"]["auc"]
    assert noisy["qkmeans"]["s"]["auc"]["value"] < exact["qkmeans"]["s"]["auc"]["value"] - 0.05


def test_without_files_events_are_labelled_synthetic_and_wide_tests_are_cut(tmp_path, unplotted):
    options = "--model kernel --latent-size 3 --latent-size 13 --training-size 10 --layers 1 --events 200"
    done = CliRunner().invoke(command, [*options.split(), "--wide-events", "40", "--out", str(tmp_path)])
    results = json.loads((tmp_path / "latent.json").read_text())
    assert [point["background_events"] for point in results["scans"]["latent_size"]] == [200, 40]
    assert "(synthetic events)" in done.stdout and "cut to 40 events" in " ".join(done.stdout.split())
    areas = {each["models"]["kernel"]["broad"]["auc"]["value"] for each in results["scans"]["entanglement"]}
    assert len(areas) == 4


def test_constituents_get_an_autoencoder_whose_events_go_no_further(tmp_path, unplotted):
    random = np.random.default_rng(0)
    for name, scale in (("train", 1), ("qcd", 1), ("signal", 3)):
        np.save(tmp_path / f"{name}.npy", scale * random.random((100, 2, 100, 3), np.float32))
    given = {"background": tmp_path / "qcd.npy", "signals": {"s": tmp_path / "signal.npy"}, "models": ["rbf"]}
    jets = {"columns": ["d_eta", "d_phi", "pt"], "epochs": 1, "latent_sizes": [2]}
    point = study_latent(tmp_path / "out", training=tmp_path / "train.npy", **given, **jets)["reference"]
    assert (point["latent_size"], point["training_size"], point["background_events"]) == (2, 50, 100)
    assert point["models"]["rbf"]["s"]["auc"]["value"] > 0.9
    assert (tmp_path / "out" / "latents" / "2" / "signals" / "s.h5").is_file()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"training": "copy.npy"}, "is in the test background, and has events of the training too"),
        ({"training": "other-3.npy"}, "have 4 values, and those of the training .* have 6"),
        ({"background": "qcd-*.npy"}, "have 6 values, and those of the signal s .* have 4"),
        ({"background": "nan.npy"}, "nan.npy: event 77 has NaN"),
        ({"background": "odd.npy", "signals": {"s": "odd.npy"}}, "have 5 values; latents have shape"),
        ({"signals": {}}, "need --background FILE and 1 to 12 of --signal"),
        ({"training_sizes": [290]}, "leaves 10 events to test on"),
        ({"training_sizes": [301]}, "has 300 events, and --training-size asks for 301"),
        ({"latent_sizes": [8]}, "no background file has latent size 8; they have 2"),
        ({"background": (), "signals": {}, "latent_sizes": [17]}, "latent sizes up to 16, not 17"),
        ({"entanglements": ["ring"]}, "entanglements: .* 'ring' was given"),
        ({"shots": 0}, "shots: .* 0 was given"),
        ({"epochs": 3}, "are for a background of jet constituents"),
        ({"models": ["ae"]}, "no model ae; it has kernel"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(files, monkeypatch, changes, message):
    monkeypatch.chdir(files)
    shutil.copy("qcd-2.npy", "copy.npy")
    np.save("nan.npy", np.where(np.arange(300)[:, None, None] == 77, np.nan, np.load("qcd-2.npy")))
    np.save("odd.npy", np.zeros((300, 5)))
    with pytest.raises(InputError, match=message):
        study_latent("out", **{"background": "qcd-2.npy", "signals": {"s": "signal-2.npy"}} | ONE_POINT | changes)
    assert not (files / "out").exists()
