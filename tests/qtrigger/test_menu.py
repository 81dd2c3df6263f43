"""Menus from their files, and scoring on a cluster, with a trigger that is made by hand."""

import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import uproot

import qtrigger
from qtrigger.core.cluster import cluster as on_cluster
from support import momentum_trigger, run

EVENTS = qtrigger.simulate("background", 40_000, seed=3)
SIGNAL = qtrigger.simulate("lq", 2000, seed=3)


@pytest.fixture
def trigger(tmp_path):
    return momentum_trigger(tmp_path / "momentum")


def menu_file(tmp_path, text):
    (tmp_path / "menu.yaml").write_text(text)
    return tmp_path / "menu.yaml"


@pytest.mark.parametrize(
    ("seed", "message"),
    [
        ("__import__('os').getcwd()", "a cut has only comparisons"),
        ("met.real > 2 ** 9", "a cut has only comparisons"),
        ("met >", "cannot be read"),
        ("met", "a condition is needed"),
        ("pt(muon, 0) > 1", "objects count from 1"),
        ("not met > threshold", "cannot stand under not"),
        ("met < threshold", "as a lower bound"),
        ("sum(jet[pt > threshold]) > 9", "can only be counted"),
        ("met > threshold", "has no threshold"),
        ("{cut: met > 9, threshold: 3}", "no cut with the word threshold"),
        ("{cut: met > 9, prescale: 0.5}", "line 3: seeds.A.prescale: a prescale is 0, for off, or at least 1"),
        ("L1_Mu", "none is called L1_Mu"),
        ("{trigger: momentum, threshold: 1, program_hash: abc}", "belongs to Program abc"),
    ],
)
def test_a_bad_seed_is_refused_with_its_cause(seed, message, trigger, tmp_path):
    with pytest.raises(qtrigger.InputError, match=message):
        qtrigger.menu_rates(menu_file(tmp_path, f"bunches: 1\nseeds:\n  A: {seed}"), EVENTS[:10])


def test_stored_bits_with_a_prescale_table_and_weights(shared_data, tmp_path):
    path = shared_data / "root" / "nano_tt_v15.root"
    names = {"L1_AXO_Tight": 1, "L1_AXO_VLoose": 2.5, "L1_SingleMu22": 1, "L1_ZeroBias": 0}
    rows = "".join(
        f"{at};{name};0.0;{str(each).replace('.', ',')}\n;;;\n" for at, (name, each) in enumerate(names.items())
    )
    (tmp_path / "table.csv").write_text("\ufeffMenu v1;;;\nINDEX;NAME;Emergency;2E34\n" + rows)
    menu = menu_file(
        tmp_path, "bunches: 2748\nstored: L1_*\nprescales: {table: table.csv, column: 2E34}\nturn_on: Muon_pt"
    )
    found, tree = qtrigger.menu_rates(menu, path, signals={"same": path}), uproot.open(path)["Events"]
    weights = tree["genWeight"].array(library="np").astype(float)
    missed = np.prod([1 - tree[name].array(library="np") / each for name, each in names.items() if each], axis=0)
    assert (set(found["seeds"]), found["weights"], found["offline_objects"]) == (set(names), "genWeight", False)
    assert found["total"]["rate_hz"] == pytest.approx(np.average(1 - missed, weights=weights) * 2748 * 11_245.6)
    assert found["signals"]["same"]["efficiency"] == found["total"]["efficiency"]
    assert qtrigger.menu_rates(menu, path, prescale_column="emergency")["total"]["passed"] == 0
    assert qtrigger.menu_rates(menu_file(tmp_path, "bunches: 1\nseeds: {A: met > 50}"), path)["offline_objects"]


def test_the_example_menu_tunes_within_its_limits_and_reads_back(trigger, tmp_path):
    example, out = Path(__file__).parents[2] / "examples" / "menu.yaml", tmp_path / "tuned"
    done = run(
        "menu", "tune", example, "--trigger", f"anomaly={trigger.folder}", "--events", "1e5", "--out", out, "--json"
    )
    found = json.loads(done.stdout)
    assert found["synthetic"] and "synthetic" in (out / "menu.html").read_text() and len(list(out.glob("*.png"))) == 3
    assert all(each["tuning_hz"] <= each["limit_hz"] + 1e-6 for each in found["limits"])
    assert found["limits"][0]["tuning_hz"] > 19_900 and found["total"]["rate_hz"] == pytest.approx(20_000, rel=0.15)
    (ports,) = json.loads((out / "thresholds.json").read_text())["triggers"]
    assert ports["ports"] == [found["seeds"]["Anomaly"]["threshold"], *[trigger.program.never] * 4]

    again = qtrigger.menu_rates(out / "tuned-menu.yaml", EVENTS, prescales=out / "prescales.csv")["seeds"]
    for name, seed in found["seeds"].items():
        assert (again[name]["threshold"], again[name]["prescale"]) == (seed["threshold"], seed["prescale"])
    assert again["Anomaly"]["total"]["passed"] == np.sum(qtrigger.score(trigger, EVENTS) >= ports["ports"][0])


def test_a_pure_limit_gives_the_loosest_threshold_in_tuning_and_in_calibration(trigger, tmp_path):
    seeds = "{MET: met >= 60, Sum: {trigger: momentum, pure_rate: 500Hz}}"
    menu = menu_file(tmp_path, f"input_rate: 100kHz\nseeds: {seeds}")
    expected = np.sort(qtrigger.score(trigger, EVENTS)[EVENTS[:, 0, 0] < 60])[-201] + 1
    assert qtrigger.tune_menu(menu, EVENTS, check=SIGNAL)["seeds"]["Sum"]["threshold"] == expected
    points = {"Loose": "500Hz", "Tight": "50Hz"}
    cut = qtrigger.calibrate(trigger, EVENTS, points=points, input_rate=1e5, menu=menu, save=True, port=1)
    assert cut.threshold == expected and qtrigger.Trigger.open(trigger.folder).thresholds[1] == expected
    menu = menu_file(
        tmp_path, "input_rate: 100kHz\nseeds: {MET: met >= 60, Sum: {trigger: momentum, working_point: tight}}"
    )
    assert qtrigger.menu_rates(menu, EVENTS)["seeds"]["Sum"]["pure"]["rate_hz"] == cut.working_points[1].rate_hz


def test_an_infeasible_budget_names_what_takes_it(tmp_path):
    seeds = "{Fixed: met > 80, Jet: {cut: pt(jet) >= threshold, tune: {max: 40}}}"
    menu = menu_file(tmp_path, f"input_rate: 1MHz\nbudget: 2kHz\nseeds: {seeds}")
    with pytest.raises(
        qtrigger.InputError, match=r"(?s)against a limit of 2 kHz.*not tuned take.*Jet has .* at threshold 40 "
    ):
        qtrigger.tune_menu(menu, EVENTS, tmp_path / "out", signals={"lq": SIGNAL})
    assert not (tmp_path / "out").exists()


def test_gains_turn_ons_and_names_that_stay_text(tmp_path):
    menu = menu_file(tmp_path, "input_rate: 1e6\nturn_on: met\nseeds: {'=1+1': met > 50, '<i>$a$,\"': pt(jet) > 90}")
    found = qtrigger.menu_rates(menu, EVENTS, tmp_path / "out", signals={"lq": SIGNAL})
    assert found["seeds"]["=1+1"]["signals"]["lq"]["gain"]["efficiency"] == np.mean(
        (SIGNAL[:, 0, 0] > 50) & (SIGNAL[:, 9, 0] <= 90)
    )
    curve = found["turn_on"]["signals"]["lq"]["met"]
    for (low, high), point in zip(curve["bins"], curve["seeds"]['<i>$a$,"'], strict=True):
        inside = SIGNAL[(SIGNAL[:, 0, 0] >= low) & (SIGNAL[:, 0, 0] < high)]
        assert (point["events"], point["passed"]) == (len(inside), np.sum(inside[:, 9, 0] > 90))
    with (tmp_path / "out" / "menu.csv").open() as file:
        assert [row[0] for row in csv.reader(file)] == ["seed", "'=1+1", '<i>$a$,"', "Whole menu"]
    assert "<i>" not in (tmp_path / "out" / "menu.html").read_text()


def test_a_cluster_that_loses_a_worker_gives_the_same_results(trigger, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    for number, part in enumerate(np.split(EVENTS, 20)):
        with h5py.File(tmp_path / f"part{number:02}.h5", "w") as file:
            file.create_dataset("Particles", data=part, compression="gzip")
            file["weights"] = np.random.default_rng(number).lognormal(0, 1, len(part))
    menu = menu_file(tmp_path, "bunches: 9\nseeds: {A: met > 50, B: {trigger: momentum, threshold: 300, prescale: 3}}")

    def results(events, **where):
        study = qtrigger.study_robustness(trigger, None, background=events, strengths=[3], realisations=2, **where)
        cut = qtrigger.calibrate(trigger, events, efficiency=1e-2, **where)
        return qtrigger.score(trigger, events, **where).tolist(), cut, qtrigger.menu_rates(menu, events, **where), study

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=0, processes=True, **local) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        workers = [
            subprocess.Popen(
                [*command, "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
                stderr=subprocess.DEVNULL,
            )
            for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=120)
            monkeypatch.chdir(tmp_path)
            sample, chunks = trigger.sample("part*.h5"), []
            with on_cluster(address):
                for chunk in sample.rechunked(500).map(trigger.inputs, lambda chunk: (chunk.codes, os.getpid())):
                    chunks.append(chunk)
                    if len(chunks) == 10:
                        os.kill(chunk[1], signal.SIGKILL)
            assert sorted(worker.poll() is None for worker in workers) == [False, True]
            assert np.array_equal(np.concatenate([codes for codes, _ in chunks]), sample.load(trigger.inputs).codes)
            assert results("part0*.h5", scheduler=address) == results("part0*.h5")

            with h5py.File("part13.h5", "r+") as file:
                file["Particles"][7, 0, 0] = np.nan
            with pytest.raises(qtrigger.InputError, match=r"part13\.h5: met_pt of event 7"):
                qtrigger.score(trigger, "part*.h5", scheduler=address)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_new_seed_with_a_bit_and_a_fixed_threshold_gets_its_port(trigger, tmp_path):
    seeds = "{MET: {cut: met >= threshold, rate: 5kHz}, New: {bit: 50, trigger: momentum, threshold: 900, tune: false}}"
    qtrigger.tune_menu(menu_file(tmp_path, f"input_rate: 100kHz\nseeds: {seeds}"), EVENTS, tmp_path / "tuned")
    (ports,) = json.loads((tmp_path / "tuned" / "thresholds.json").read_text())["triggers"]
    assert (ports["seeds"], ports["ports"][0]) == (["New"], 900)


def test_a_cut_on_a_triggers_own_score_is_left_out_of_its_pure_rate(trigger, tmp_path):
    def threshold(more):
        menu = menu_file(tmp_path, f"triggers: {{own: momentum}}\nseeds: {{MET: met >= 60{more}}}")
        return qtrigger.calibrate(trigger, EVENTS, efficiency=1e-2, menu=menu).threshold

    assert threshold(", Own: own >= 300") == threshold("")
