"""Real CMS menus: their import, their recorded bits, and what tuning hands back."""

import csv
import gzip
import json
import math
import re

import awkward
import numpy as np
import pytest
import uproot
from menus import vectors_as_folders

import qtrigger
from level1_folders import write_folders
from qtrigger.core.yaml_files import read_yaml
from qtrigger.events.input_formats import shipped_format
from support import momentum_trigger, run


@pytest.fixture(scope="module")
def cms(shared_data):
    return shared_data / "cms"


@pytest.fixture(scope="module")
def menu_2025(cms, tmp_path_factory):
    path = tmp_path_factory.mktemp("menu") / "menu.yaml"
    qtrigger.import_menu(cms / "menu-2025.json", path, prescales=cms / "prescales-2025.csv", prescale_column="2p0E34")
    return path


def recorded(cms):
    """Each seed's bits in 2025's collisions."""
    with gzip.open(cms / "collisions-2025.txt.gz", "rt") as file:
        words = [int(line.split()[58], 16) for line in file]
    seeds = json.loads((cms / "menu-2025.json").read_text())
    return {seed["name"]: np.array([word >> seed["bit"] & 1 for word in words]) for seed in seeds}


def table_of(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def written(tmp_path, text, name="menu.yaml"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def test_every_emulated_seed_of_2025_equals_its_recorded_bit(cms, menu_2025):
    done = run("menu", "check", menu_2025, cms / "collisions-2025.txt.gz", "--json")
    found, bits = json.loads(done.stdout), recorded(cms)
    assert (done.returncode, found["agreeing"], len(found["not_compared"]), found["other_menu"]) == (0, 386, 79, [])
    for name, seed in found["seeds"].items():
        assert (seed["stored"], seed["emulated"], seed["differing"]) == (bits[name].sum(), bits[name].sum(), 0)
    assert "external condition" in found["not_compared"]["L1_ZeroBias"]


def test_2016_differs_only_where_its_vectors_have_a_lower_mass_limit(cms, tmp_path):
    menu, events = tmp_path / "menu.yaml", cms / "simulated-2016.txt.gz"
    assert run("menu", "import", cms / "menu-2016.xml.gz", "--out", menu).returncode == 0
    done = run("menu", "check", menu, events, "--json")
    differing = {seed["bit"]: seed["differing"] for seed in json.loads(done.stdout)["seeds"].values()}
    assert (done.returncode, len(differing)) == (1, 220)
    assert {bit: count for bit, count in differing.items() if count} == {290: 4, 291: 4}
    assert not qtrigger.check_menu(written(tmp_path, menu.read_text().replace("14000", "1400")), events)["differing"]


def test_the_standard_scales_give_the_cuts_that_a_real_scale_set_does(cms, tmp_path):
    text = gzip.decompress((cms / "menu-2016.xml.gz").read_bytes()).decode()
    bare = written(tmp_path, re.sub(r"(?s)<scale_set>.*</scale_set>", "", text), "bare.xml")
    qtrigger.import_menu(cms / "menu-2016.xml.gz", tmp_path / "own.yaml")
    qtrigger.import_menu(bare, tmp_path / "standard.yaml")
    assert (tmp_path / "own.yaml").read_text() == (tmp_path / "standard.yaml").read_text()


def test_the_whole_menu_has_the_rate_of_its_recorded_bits_from_vectors_and_from_parquet(cms, menu_2025, tmp_path):
    bits, rows = recorded(cms), table_of(cms / "prescales-2025.csv")
    prescales = {row[1]: float(row[5]) for row in rows[1:] if row[1] in bits}
    missed = np.prod([1 - bits[name] / each for name, each in prescales.items() if each], axis=0)
    numbers = {seed["name"]: seed["bit"] for seed in json.loads((cms / "menu-2025.json").read_text())}
    folders = write_folders(tmp_path / "data", vectors_as_folders(cms / "collisions-2025.txt.gz", numbers))
    for events, stored in ((cms / "collisions-2025.txt.gz", 79), (folders, 84)):
        found = qtrigger.menu_rates(menu_2025, events, input_rate="1MHz")
        assert found["total"]["efficiency"] == pytest.approx(1 - missed.mean(), rel=1e-12)
        assert all(seed["unprescaled"]["passed"] == bits[name].sum() for name, seed in found["seeds"].items())
        assert (len(found["seeds"]), len(found["notes"]["stored"])) == (465, stored)
    assert found["notes"]["stored"]["L1_SingleMuShower_Nominal"] == "the file has no muon_shower0"


def test_a_cluster_gives_the_same_rates_and_check(cms, menu_2025, tmp_path):
    from distributed import LocalCluster

    collections = vectors_as_folders(cms / "collisions-2025.txt.gz", {"L1_SingleMu22": 42})
    for name, rows in (("a", slice(2000)), ("b", slice(2000, None))):
        write_folders(tmp_path, {folder: records[rows] for folder, records in collections.items()}, name)

    def results(**where):
        rates = qtrigger.menu_rates(menu_2025, tmp_path, bunches=1, **where)
        return rates, qtrigger.check_menu(menu_2025, cms / "collisions-2025.txt.gz", **where)

    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        assert results(scheduler=cluster.scheduler_address) == results()


@pytest.mark.parametrize("year", [2023, 2024])
def test_bit_numbers_of_another_menu_are_not_used(year, cms, menu_2025, tmp_path):
    events = cms / f"collisions-{year}.txt.gz"
    found = qtrigger.menu_rates(menu_2025, events, tmp_path, bunches=1)
    assert (len(found["seeds"]), found["notes"]["stored"]) == (386, {})
    assert "another menu" in found["notes"]["left_out"]["L1_ZeroBias"]
    assert table_of(tmp_path / "menu.csv")[-1][0] == "Menu without 79 left-out seeds"
    assert qtrigger.check_menu(menu_2025, events)["other_menu"] == [str(events)]


def test_a_prescale_table_names_the_bits_of_test_vectors(cms, tmp_path):
    menu = written(tmp_path, f"stored: L1_AXO_*\nprescales: {{table: {cms}/prescales-2025.csv, column: 2p0E34}}")
    seeds, bits = qtrigger.menu_rates(menu, cms / "collisions-2025.txt.gz", bunches=1)["seeds"], recorded(cms)
    assert len(seeds) == 7 and all(seed["unprescaled"]["passed"] == bits[name].sum() for name, seed in seeds.items())


def test_offline_objects_do_not_stand_in_for_stored_bits(menu_2025, shared_data):
    path = shared_data / "root" / "nano_tt_v15.root"
    found, tree = qtrigger.menu_rates(menu_2025, path, bunches=1, weights="none"), uproot.open(path)["Events"]
    assert (
        found["seeds"]["L1_SingleJet180"]["unprescaled"]["passed"] == tree["L1_SingleJet180"].array(library="np").sum()
    )


def test_tuning_keeps_the_table_and_gives_hardware_codes(cms, menu_2025, tmp_path):
    document = read_yaml(menu_2025, "menu")
    document["prescales"]["table"] = str(cms / "prescales-2025.csv")
    seeds, events = document["seeds"], cms / "collisions-2025.txt.gz"
    seeds["L1_SingleMu22"] |= {"tune": True, "rate": "20kHz"}
    seeds["L1_SingleJet180"] |= {"tune": {"thresholds": [180], "prescales": [1, 4]}, "rate": "30kHz"}
    seeds["New"] = {"cut": "mass(jet) >= threshold", "rate": "50kHz", "prescale": 1}
    menu, out = written(tmp_path, json.dumps(document)), tmp_path / "out"
    lines = gzip.decompress(events.read_bytes()).splitlines(keepends=True)
    (tmp_path / "tuning.txt").write_bytes(b"".join(lines[:3000]))
    (events := tmp_path / "checking.txt").write_bytes(b"".join(lines[3000:]))
    found = qtrigger.tune_menu(menu, tmp_path / "tuning.txt", out, input_rate="1MHz", check=events)

    before, after = table_of(cms / "prescales-2025.csv"), table_of(out / "prescales.csv")
    changed = [(old, new) for old, new in zip(before, after, strict=False) if old != new]
    assert [(old[1], old[5], new[5]) for old, new in changed if old[1]] == [("L1_SingleJet180", "1", "4")]
    assert all(old[:5] + old[6:] == new[:5] + new[6:] for old, new in changed if old[1])
    (added,) = (row for row in after if row[1] == "New")
    assert added[2:] == [*"0001", *"0" * 10] and [row[0] for row in after].count(added[0]) == 1

    cuts = json.loads((out / "thresholds.json").read_text())["cuts"]
    muon = cuts["L1_SingleMu22"]
    assert (muon["bit"], muon["earlier_threshold"]) == (seeds["L1_SingleMu22"]["bit"], 22)
    assert muon["code"] == 2 * muon["threshold"] + 1 != 45
    assert (cuts["L1_SingleJet180"]["code"], cuts["New"]["code"], cuts["New"]["bit"]) == (360, None, int(added[0]))
    assert qtrigger.menu_rates(out / "tuned-menu.yaml", events)["total"] == found["total"]


def test_a_threshold_is_calibrated_beside_an_imported_menu(cms, menu_2025, tmp_path):
    events, trigger = cms / "collisions-2025.txt.gz", momentum_trigger(tmp_path / "sum", shipped_format("cms-run3"))
    document = {
        "seeds": {
            name: dict(read)
            for name, read in read_yaml(menu_2025, "menu")["seeds"].items()
            if "AXO" in name or name == "L1_SingleMu22"
        }
    }
    cut = qtrigger.calibrate(trigger, events, efficiency=0.02, menu=written(tmp_path, json.dumps(document)))
    bits = recorded(cms)
    others = np.any([bits[name] for name in document["seeds"]], axis=0)
    assert cut.threshold == np.sort(qtrigger.score(trigger, events)[~others])[-72] + 1


def test_anomaly_seeds_take_a_trigger_that_is_fed_as_score_feeds_it(cms, tmp_path):
    events, trigger = cms / "collisions-2025.txt.gz", momentum_trigger(tmp_path / "sum", shipped_format("cms-run3"))
    qtrigger.import_menu(cms / "menu-2025.json", tmp_path / "menu.yaml", triggers={"axo": trigger.folder})
    seed = qtrigger.check_menu(tmp_path / "menu.yaml", events)["seeds"]["L1_AXO_VLoose"]
    assert seed["emulated"] == np.sum(trigger.program.score_values(qtrigger.score(trigger, events)) >= 2010 / 16)


def test_a_trigger_in_a_menu_reads_the_phi_of_a_saturated_sum_as_the_hardware_sends_it(cms, tmp_path):
    events, inputs = cms / "collisions-2025.txt.gz", shipped_format("cms-ugt")
    phi = momentum_trigger(tmp_path / "phi", inputs, [inputs.names.index("mht_phi")])
    scores = qtrigger.score(phi, events)
    seeds = {f"From{cut}": {"trigger": "phi", "threshold": cut} for cut in (4, 72, 144)}
    found = qtrigger.menu_rates(written(tmp_path, json.dumps({"input_rate": "1MHz", "seeds": seeds})), events)
    passed = [found["seeds"][name]["total"]["passed"] for name in seeds]
    assert passed == [np.sum(scores >= seed["threshold"]) for seed in seeds.values()]
    assert passed[-1]


def xml_menu(expression, cuts=(), scales=""):
    tags = ("name", "object", "type", "minimum", "maximum", "data")
    parts = "".join(
        f"<cut>{''.join(f'<{tag}>{each}</{tag}>' for tag, each in zip(tags, cut, strict=False))}</cut>" for cut in cuts
    )
    algorithm = f"<algorithm><name>L1_A</name><expression>{expression}</expression><index>7</index>{parts}</algorithm>"
    return f"<menu>{algorithm}{scales}</menu>"


COARSE = "<scale_set><scale><object>PRECISION</object><type>JET-JET-Math</type><n_bits>2</n_bits></scale></scale_set>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            xml_menu("MU0[I,U]", [("I", "MU", "INDEX", 36, 71), ("U", "MU", "UPT", 15, 255)]),
            "pt(muon[36 <= index <= 71 and unconstrained_pt >= 15]) >= threshold",
        ),
        (
            xml_menu("MU2p5[P,S]", [("P", "MU", "PHI", 2.618, 3.665), ("S", "MU", "SLICE", 0, 0, "0,1")]),
            "pt(muon[(phi >= 2.613 or phi <= -2.623) and 0 <= position <= 1]) >= threshold",
        ),
        (xml_menu("EG.eq.10 AND TOWERCOUNT5"), "count(electron[pt == 10]) >= 1 and tower_count >= 5"),
        (xml_menu("HTT9 XOR ETM9"), "(((ht >= 9) and not (met >= 9)) or ((met >= 9) and not (ht >= 9)))"),
        (
            xml_menu("dist{MU0,MU3}[R]", [("R", "", "DR", 0, "+1.4000000000000001E+00")]),
            "any(delta_r(a, b) <= 1.40036 for a in muon for b in muon[pt >= 3])",
        ),
        (xml_menu("MU3-1"), "it needs another bunch crossing, for MU3-1"),
        (xml_menu("ZDCP14"), "it needs the signal ZDCP14"),
        (xml_menu("comb{MU3,MU3}[T]", [("T", "", "TBPT", 2, 0)]), "it needs a cut of type TBPT in comb of 2 objects"),
        (
            xml_menu("mass_inv{JET30,JET30}[M]", [("M", "", "MASS", 1, 9)], COARSE),
            "it needs a precision of 2 for JET-JET-Math, where ours is 3",
        ),
    ],
)
def test_the_grammar_of_run_3_becomes_a_cut_or_a_reason(text, expected, tmp_path):
    qtrigger.import_menu(written(tmp_path, text, "menu.xml"), tmp_path / "menu.yaml")
    seed = read_yaml(tmp_path / "menu.yaml", "menu")["seeds"]["L1_A"]
    assert (seed["bit"], seed.get("cut") or seed["not_emulated"]) == (7, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE menu [<!ENTITY a "MU3">]>' + xml_menu("&a;"), "DOCTYPE"),
        (xml_menu("MU3")[:-9], "truncated"),
        (xml_menu("MU3 AND"), "L1_A cannot be read: it has its end where a name should be"),
        (xml_menu("MU3").replace("<index>7</index>", ""), "the algorithm L1_A has no index"),
        ("<menu/>", "has 0 algorithms"),
        ('[{"name": "L1_A", "bit": "x"}]', "seed 1 has no usable bit"),
        ("Index,Name", "neither the XML"),
    ],
)
def test_a_bad_menu_is_refused_and_nothing_is_written(text, message, tmp_path):
    with pytest.raises(qtrigger.InputError, match=message):
        qtrigger.import_menu(written(tmp_path, text, "menu.xml"), tmp_path / "menu.yaml")
    assert not (tmp_path / "menu.yaml").exists()


@pytest.fixture
def reduced(tmp_path):
    """Central NanoAOD's Level-1 objects, a little off their grid, and one stored bit."""
    random, events = np.random.default_rng(5), 2000

    def objects(floor, eta_step, **others):
        counts = random.poisson(2, events)
        size = counts.sum()
        fields = {
            "pt": floor + np.floor(random.exponential(40, size)) / 2,
            "eta": random.integers(-50, 50, size) * eta_step,
        }
        fields |= {"phi": random.integers(-72, 72, size) * math.tau / 144} | {
            key: np.full(size, each) for key, each in others.items()
        }
        return awkward.unflatten(
            awkward.zip({key: np.float32(each * 1.00001 if key == "eta" else each) for key, each in fields.items()}),
            counts,
        )

    with uproot.recreate(tmp_path / "nano.root") as file:
        branches = {"L1Jet": objects(30, 0.0435), "L1EG": objects(10, 0.0435), "L1Mu": objects(3, 0.010875, hwQual=12)}
        branches |= {"L1EtSum": objects(1, 0, etSumType=2), "L1_Soft": np.arange(events) < 77}
        file.mktree(
            "Events",
            {
                name: each.type.content if isinstance(each, awkward.Array) else each.dtype
                for name, each in branches.items()
            },
        ).extend(branches)
    return tmp_path / "nano.root"


def test_seeds_that_see_under_the_floors_are_named_or_read_and_are_not_tuned(reduced, tmp_path):
    momentum_trigger(tmp_path / "sum")
    seeds = {"Hard": "count(jet[pt >= 30 and eta == -2.175]) >= 1", "Soft": "pt(jet, 2) >= 20"}
    seeds |= {"L1_Soft": {"bit": 3, "cut": "pt(muon) >= 5"}, "Sum": {"trigger": "sum", "threshold": 500, "tune": False}}

    def menu(**more):
        return written(tmp_path, json.dumps({"input_rate": "1MHz", "seeds": seeds | more}))

    found = qtrigger.menu_rates(menu(), reduced)
    assert (list(found["notes"]["soft"]), list(found["notes"]["stored"])) == (["Soft", "Sum"], ["L1_Soft"])
    assert found["seeds"]["L1_Soft"]["total"]["passed"] == 77 and found["seeds"]["Hard"]["total"]["passed"]
    for cut, rate in (("pt(muon) >= threshold", "50kHz"), ("pt(jet) >= threshold", "999kHz")):
        with pytest.raises(qtrigger.InputError, match=r"For T, it sees softer objects than the file's \w+\[pt >= 3"):
            qtrigger.tune_menu(menu(T={"cut": cut, "rate": rate, "tune": {"min": 0}}), reduced)
    tuned = qtrigger.tune_menu(menu(T={"cut": "pt(jet) >= threshold", "rate": "50kHz"}), reduced)
    assert tuned["seeds"]["T"]["threshold"] > 30


def test_a_trigger_of_plain_features_is_not_fed_objects(reduced, tmp_path):
    from qtrigger.events.codes import fitted_format

    momentum_trigger(tmp_path / "plain", fitted_format(np.zeros(57), np.ones(57), 12))
    with pytest.raises(qtrigger.InputError, match="compile --inputs"):
        qtrigger.menu_rates(written(tmp_path, "bunches: 1\nseeds: {A: {trigger: plain, threshold: 1}}"), reduced)


@pytest.mark.parametrize(
    ("cut", "heading", "soft"),
    [
        ("count(L1EG) >= 2", "", True),
        ("count(L1Jet[pt >= 20]) >= 2", "", True),
        ("count(L1Jet[pt >= 30]) >= 2", "", False),
        ("L1Jet_pt >= 20", "", True),
        ("L1Jet_pt >= 30", "", False),
        ("nL1EG >= 2", "", True),
        ("count(cluster) >= 2", "branches: {cluster: {pt: L1EG_pt}}", True),
        ("count(cluster[pt >= 10]) >= 2", "branches: {cluster: {pt: L1EG_pt}}", False),
    ],
)
def test_the_floors_hold_under_any_name_for_the_objects(cut, heading, soft, reduced, tmp_path):
    menu = written(tmp_path, f"bunches: 1\n{heading}\nseeds:\n  A: {cut}")
    assert list(qtrigger.menu_rates(menu, reduced)["notes"]["soft"]) == ["A"] * soft


def test_a_seed_that_sees_under_the_floors_does_not_count_towards_a_stored_setting(reduced, tmp_path):
    seeds = "seeds:\n  Soft: count(eg) >= 4\n  Hard: {cut: pt(jet) >= threshold, threshold: 90, rate: 50kHz}"
    menu, inputs = written(tmp_path, f"input_rate: 1MHz\n{seeds}"), shipped_format("cms-run3")
    inputs = inputs.without({(name, field) for name in ("electron", "muon", "jet") for field in ("pt", "eta", "phi")})
    met = momentum_trigger(tmp_path / "met", inputs)
    with pytest.raises(qtrigger.InputError, match="For Soft, it sees softer"):
        qtrigger.tune_menu(menu, reduced, budget="900kHz")
    with pytest.raises(qtrigger.InputError, match="For Soft, it sees softer"):
        qtrigger.calibrate(met, reduced, efficiency=0.05, menu=menu, save=True)


def test_a_prescale_table_with_other_indexes_is_refused(tmp_path):
    source, table = written(tmp_path, xml_menu("MU5"), "menu.xml"), written(tmp_path, "Index,Name,A\n8,L1_A,1", "t.csv")
    with pytest.raises(qtrigger.InputError, match="gives L1_A the index 8, and the menu bit 7"):
        qtrigger.import_menu(source, tmp_path / "menu.yaml", prescales=table)
    qtrigger.import_menu(source, tmp_path / "menu.yaml")
    with pytest.raises(qtrigger.InputError, match="gives L1_A the index 8"):
        qtrigger.menu_rates(tmp_path / "menu.yaml", prescales=table, bunches=1)
