"""Cuts on whole collections, against loops in plain Python."""

import math
from itertools import combinations, permutations, product

import numpy as np
import pyarrow.parquet
import pytest
from menus import loose_objects, scope_of

import qtrigger
from qtrigger.events.layout import NANOAOD_FLOORS
from qtrigger.menus import evaluator, quantities
from qtrigger.menus.evaluator import CutEvaluator
from qtrigger.menus.expressions import Expression
from qtrigger.menus.floors import soft_collections
from qtrigger.menus.terms import with_threshold

EVENTS = loose_objects(seed=1)


def of(event, *kinds, pt=0):
    there = (each for kind in kinds for each in event[kind] if each["pt"] > 0 and each["pt"] >= pt)
    return sorted(there, key=lambda each: -each["pt"])


def choices(*lists):
    return (each for each in product(*lists) if len({*map(id, each)}) == len(each))


def mass(*objects):
    parts = [(each["pt"], each["eta"], each["phi"]) for each in objects]
    vectors = [
        [pt * math.cosh(eta), pt * math.cos(phi), pt * math.sin(phi), pt * math.sinh(eta)] for pt, eta, phi in parts
    ]
    energy, *momentum = map(sum, zip(*vectors, strict=True))
    return math.sqrt(max(energy**2 - sum(each**2 for each in momentum), 0))


def delta_phi(a, b):
    return math.acos(math.cos(a["phi"] - b["phi"]))


def delta_r(a, b):
    return math.hypot(a["eta"] - b["eta"], delta_phi(a, b))


CUTS = {
    "count(jet[abs(eta) < 2.5 and pt >= threshold]) >= 2": lambda e, t: (
        sum(abs(each["eta"]) < 2.5 for each in of(e, "jet", pt=t)) >= 2
    ),
    "2 * pt(Leptons, 2) > threshold OR met >= 90": lambda e, t: (
        any(2 * each["pt"] > t for each in of(e, "electron", "muon")[1:]) or e["met"][0]["pt"] >= 90
    ),
    "threshold <= sum(jet[pt > 30]) / 2 && not count(muon) == 1": lambda e, t: (
        sum(each["pt"] for each in of(e, "jet", pt=31)) / 2 >= t and len(of(e, "muon")) != 1
    ),
    "threshold < mass(lepton) < 45": lambda e, t: any(
        t < mass(*pair) < 45 for pair in combinations(of(e, "electron", "muon"), 2)
    ),
    "mass(muon, leading(jet[eta > 0], 1)) >= threshold": lambda e, t: any(
        mass(*pair) >= t for pair in product(of(e, "muon"), [each for each in of(e, "jet") if each["eta"] > 0][:1])
    ),
    "delta_r(muon, lepton) < 1 and HTT >= threshold": lambda e, t: (
        e["ht"][0]["pt"] >= t and any(delta_r(*each) < 1 for each in choices(of(e, "muon"), of(e, "muon", "electron")))
    ),
    "count(jet) >= 9 or "
    "pt(muon[quality in (4, 5) or quality not in [0, 1] and position == 1]) >= threshold": lambda e, t: (
        len(of(e, "jet")) >= 9
        or any(
            each["pt"] >= t and (each["quality"] in (4, 5) or (each["quality"] > 1 and at == 1))
            for at, each in enumerate(e["muon"])
        )
    ),
    "eta(eg, 2) > 0 and count(tau[pt > met and pt >= threshold]) > 0": lambda e, t: (
        any(each["eta"] > 0 for each in of(e, "electron")[1:2])
        and any(each["pt"] > e["met"][0]["pt"] for each in of(e, "tau", pt=t))
    ),
    "distinct(jet[pt >= 40], jet[eta > 0 and pt >= threshold], jet[pt >= threshold], jet[eta > 1])": lambda e, t: any(
        a["pt"] >= 40 and b["eta"] > 0 and min(b["pt"], c["pt"]) >= t and d["eta"] > 1
        for a, b, c, d in permutations(of(e, "jet"), 4)
    ),
    "distinct(lepton[pt >= threshold], muon[pt >= 20], tau)": lambda e, t: any(
        choices(of(e, "electron", "muon", pt=t), of(e, "muon", pt=20), of(e, "tau"))
    ),
    "any(mass(a, b) >= 80 and delta_eta(a, b) <= 1.5 "
    "for a in jet[pt >= threshold] for b in jet[pt >= 20])": lambda e, t: any(
        mass(a, b) >= 80 and abs(a["eta"] - b["eta"]) <= 1.5
        for a, b in choices(of(e, "jet", pt=t), of(e, "jet", pt=20))
    ),
    "any(a.pt - b.pt >= threshold for a in muon for b in muon if opposite_charge(a, b))": lambda e, t: any(
        a["pt"] - b["pt"] >= t and a["charge"] * b["charge"] < 0 for a, b in permutations(of(e, "muon"), 2)
    ),
    "any(mass(a, b, c) > 3 * 20 and same_charge(a, c) and b.pt > threshold "
    "for a in muon for b in muon for c in muon)": lambda e, t: any(
        mass(a, b, c) > 60 and a["charge"] * c["charge"] > 0 and b["pt"] > t
        for a, b, c in permutations(of(e, "muon"), 3)
    ),
    "any(mass(a, b, c) / 4 >= threshold and opposite_charge(a, b, c) "
    "for a in muon for b in muon for c in muon)": lambda e, t: any(
        mass(*three) / 4 >= t and {each["charge"] for each in three} == {-1, 1}
        for three in combinations(of(e, "muon"), 3)
    ),
    "transverse_mass(electron, met) >= threshold and delta_phi(jet, met) > 2.5": lambda e, t: (
        any(mass(each | {"eta": 0}, e["met"][0] | {"eta": 0}) >= t for each in of(e, "electron"))
        and any(delta_phi(each, e["met"][0]) > 2.5 for each in of(e, "jet"))
    ),
    "count(jet[pt >= threshold and min_delta_r(tau[pt > 10]) > 2 and min_delta_phi(jet) > 0.2]) >= 1": lambda e, t: any(
        all(delta_r(jet, tau) > 2 for tau in of(e, "tau", pt=11))
        and all(delta_phi(jet, other) > 0.2 for other in of(e, "jet") if other is not jet)
        for jet in of(e, "jet", pt=t)
    ),
}


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_decides_as_a_loop_over_objects_does_at_any_threshold(cut, bounded, monkeypatch):
    if bounded:
        monkeypatch.setattr(quantities, "MAX_TUPLES", 300)
        monkeypatch.setattr(evaluator, "MAX_CACHED_BYTES", 20_000)
    term, cuts = Expression.parse(cut, "menu").term, CutEvaluator(scope_of(EVENTS))
    for threshold in (10, 25, 40):
        expected = [bool(CUTS[cut](event, threshold)) for event in EVENTS]
        assert cuts.of_events(with_threshold(term, threshold)).tolist() == expected
        assert (cuts.of_events(term) >= threshold).tolist() == expected and 0 < sum(expected) < len(EVENTS)


@pytest.mark.parametrize(
    ("cut", "soft"),
    [
        ("pt(jet, 2) >= 30 and met > 50", []),
        ("pt(jet) >= 29.5", ["jet"]),
        ("pt(jet) < 100", ["jet"]),
        ("pt(muon) >= 22", ["muon"]),
        ("pt(muon[quality in (12, 13)]) >= 22", []),
        ("pt(muon[quality >= 12 or eta > 0]) >= 22", ["muon"]),
        ("pt(leading(muon, 1)[quality >= 12]) >= 22", ["muon"]),
        ("pt(muon[quality >= 12 and position < 1]) >= 22", ["muon"]),
        ("count(leading(jet, 2)[pt > 40]) == 2", []),
        ("sum(jet) > 200", ["jet"]),
        ("any(a.pt > 30 and b.pt > 5 for a in jet for b in eg)", ["electron"]),
        ("count(jet[pt > 40 and min_delta_r(tau) > 1]) > 0", ["tau"]),
    ],
)
def test_a_cut_is_safe_on_reduced_objects_only_if_the_missing_ones_change_nothing(cut, soft):
    def is_kept(kind, each):
        return all(each[field] >= least for field, least in NANOAOD_FLOORS.get(kind, {}).items())

    reduced = [{kind: [each for each in event[kind] if is_kept(kind, each)] for kind in event} for event in EVENTS]
    term = Expression.parse(cut, "menu").term
    assert soft_collections(term, NANOAOD_FLOORS) == soft
    assert soft or np.array_equal(*(CutEvaluator(scope_of(each)).of_events(term) for each in (EVENTS, reduced)))


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ("mass(jet) > 600 * delta_eta(jet)", "For several on one pair"),
        ("min_delta_r(tau) > 1", "stands in brackets"),
        ("count(jet[min_delta_r(tau[pt > threshold]) > 1]) > 0", "can only be counted"),
        ("opposite_charge(muon, muon)", "takes named objects"),
        ("any(a.pt > 1 for a in jet for a in jet)", "a name of its own"),
        ("any(a.pt > 1 for a in jet for b in jet for c in jet for d in jet)", "at most 3"),
        ("any(b.pt > 1 for a in jet for b in jet[pt < a.pt])", "brackets cannot use"),
        ("any(mass(a, a) > 1 for a in jet)", "is one object"),
        ("any(a for a in jet)", "is an object"),
        ("met" + " + 1" * 250 + " > 2", "nested more than|recursion"),
    ],
)
def test_a_misused_word_is_explained(cut, message):
    with pytest.raises(qtrigger.InputError, match=message):
        Expression.parse(cut, "menu")


def fired(tmp_path, events, cut, heading=""):
    (tmp_path / "menu.yaml").write_text(f"bunches: 1\n{heading}\nseeds:\n  A: {cut}")
    return qtrigger.menu_rates(tmp_path / "menu.yaml", events, weights="none")["total"]["passed"]


@pytest.mark.parametrize(
    ("cut", "events"),
    [
        ("count(jet[Jet_btagDeepFlavB > 0.3]) >= 2", 100),
        ("count(jet[btagDeepFlavB > 0.3]) >= 2", 100),
        ("count(muon[Muon_tightId and pt > 3]) >= 2", 6),
        ("count(jet) >= 11", 32),
        ("sum(jet) >= 500", 54),
    ],
)
def test_a_cut_sees_every_object_and_its_own_fields(cut, events, shared_data, tmp_path):
    assert fired(tmp_path, shared_data / "root" / "nano_tt_v15.root", cut) == events


def test_two_conditions_hold_for_one_and_the_same_pair(shared_data, tmp_path):
    path, jets = shared_data / "cms" / "collisions-2024.txt.gz", "jet[pt >= 30 and abs(eta) < 2.5]"
    assert (
        fired(tmp_path, path, f"any(mass(a, b) >= 300 and delta_eta(a, b) <= 1.5 for a in {jets} for b in {jets})")
        == 102
    )


@pytest.mark.parametrize(
    ("cut", "heading", "message"),
    [
        ("count(jet[Muon_pt > 3]) > 0", "", "Muon_pt is a list in each event, and is not a field of jet"),
        ("count(muon[quality > 3]) > 0", "", r"has no muon\.quality, which A needs"),
        ("ht > 100", "", "has no ht, which A needs"),
        ("met > 50", "branches: {met: {pt: PupiMET_pt, phi: PupiMET_phi}}", "PupiMET_pt"),
        ("pt(jet) > 50", "branches: {met: {pt: PuppiMET_pt, phi: PuppiMET_phi}}", "has no jet, which A needs"),
        ("0", "", "`prescale: 0` turns a seed off"),
        ("false", "", "`prescale: 0` turns a seed off"),
    ],
)
def test_what_a_file_lacks_is_an_error_and_not_a_rate(cut, heading, message, shared_data, tmp_path):
    with pytest.raises(qtrigger.InputError, match=message):
        fired(tmp_path, shared_data / "root" / "nano_tt_v15.root", cut, heading)


def test_a_stored_column_wins_over_a_newer_word(tmp_path):
    (tmp_path / "table.csv").write_text("HT,tau\n50,1\n150,1\n250,0\n")
    assert fired(tmp_path, tmp_path / "table.csv", "ht > 100 and tau") == 1


@pytest.mark.parametrize("heading", ["", "branches: {cand: {pt: cand_pt, hits: cand_hits}}"])
def test_a_list_of_objects_needs_no_eta(heading, tmp_path):
    columns = {"cand_pt": [[10.0, 30.0, 20.0], [5.0]], "cand_hits": [[1, 2, 3], [3]]}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "cands.parquet")
    for cut, events in (("count(cand) >= 3 and sum(cand) >= 60", 1), ("count(cand[hits == 3]) == 1", 2)):
        assert fired(tmp_path, tmp_path / "cands.parquet", cut, heading) == events


def test_every_missing_sum_has_a_name_for_its_phi():
    assert Expression.parse("htm_phi > 1", "").term == Expression.parse("mht_phi > 1", "").term
    assert Expression.parse("mht_phi > 1", "").term.details("entry") == {("mht", "phi")}
