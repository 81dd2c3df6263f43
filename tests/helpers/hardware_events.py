"""Random events as the Global Trigger's integers, written in each of CMS's formats without any code of the product."""

import math

import awkward
import numpy as np
import uproot

from level1_folders import write_folders

SLOTS = {"muon": 8, "electron": 12, "tau": 12, "jet": 12}
SUMS = {"sum_et": 0, "ht": 1, "met": 2, "mht": 3, "met_hf": 8, "mht_hf": 20}


def hardware_events(count, seed=0):
    """Each event maps a collection to its objects. Muons are not in order of pT, and some have the lowest code."""
    random, events = np.random.default_rng(seed), []

    def number(low, high):
        return int(random.integers(low, high))

    for _ in range(count):
        event = {
            "muon": [
                {"pt": 1 + int(min(random.exponential(25), 510)), "eta": number(-225, 226), "phi": number(0, 576)}
                | {"quality": number(0, 16), "charge_sign": number(0, 2), "index": number(0, 108)}
                for _ in range(number(0, 9))
            ]
        }
        for name, top in (("electron", 511), ("tau", 511), ("jet", 2047)):
            momenta = sorted(
                (1 + int(min(random.exponential(60), top - 1)) for _ in range(number(0, 13))), reverse=True
            )
            event[name] = [{"pt": pt, "eta": number(-114, 115), "phi": number(0, 144)} for pt in momenta]
        events.append(event | {name: [{"pt": number(0, 900), "phi": number(0, 144)}] for name in SUMS})
    return events


def codes_in(layout, events):
    """What the ports should carry."""
    rows = [
        [
            (event[slots.name][slot] if slot < len(event[slots.name]) else {}).get(field, 0)
            for slots in layout.collections
            for slot in range(slots.count)
            for field in slots.fields
        ]
        for event in events
    ]
    return np.array(rows)


def reduced(events):
    """As central NanoAOD keeps them."""
    least = {"muon": 7, "electron": 20, "tau": 48, "jet": 60}

    def kept(name, each):
        return each["pt"] >= least.get(name, 0) and each.get("quality", 8) >= 8

    return [{name: [each for each in objects if kept(name, each)] for name, objects in e.items()} for e in events]


def vector_lines(events, seeds=None):
    def word(name, each):
        if name == "muon":
            kinematics = each["phi"] | each["pt"] << 10 | each["quality"] << 19 | each["eta"] % 512 << 23
            return kinematics | each["charge_sign"] << 34 | 1 << 35 | each["index"] << 36
        shift = 11 if name == "jet" else 9
        return each["pt"] | each["eta"] % 256 << shift | each["phi"] << shift + 8

    lines = []
    for row, event in enumerate(events):
        words = [f"{row:04d}"]
        for name, slots in SLOTS.items():
            numbers = [word(name, each) for each in event[name]] + [0] * (slots - len(event[name]))
            words += [f"{number:0{16 if name == 'muon' else 8}x}" for number in numbers]
        words += [
            f"{event[name][0]['pt'] | (event[name][0]['phi'] << 12) * (kind > 1):08x}" for name, kind in SUMS.items()
        ]
        bits = seeds[row] if seeds else 0
        lines.append(" ".join([*words, *["0" * 8] * 6, "0" * 64, f"{bits:0128x}", str(int(bits > 0))]))
    return lines


def write_vector_file(path, events, seeds=None):
    path.write_text("\n".join(vector_lines(events, seeds)) + "\n")
    return path


def _lists(events, name, value, dtype=np.int16):
    flat = np.array([value(each) for event in events for each in event[name]], dtype)
    return awkward.unflatten(flat, np.array([len(event[name]) for event in events], np.int64))


def write_parquet_folders(folder, events, name="run", **options):
    def records(collection, **columns):
        lists = {column: _lists(events, collection, lambda each, f=field: each[f]) for column, field in columns.items()}
        return awkward.Array(lists)

    muons = records("muon", muonIEt="pt", muonIEtaAtVtx="eta", muonIPhiAtVtx="phi", muonQual="quality")
    muons["muonChg"] = _lists(events, "muon", lambda each: 1 - 2 * each["charge_sign"])
    folders = {"muons": muons, "ET": records("sum_et", Et="pt"), "HT": records("ht", Et="pt")}
    for collection, prefix, subfolder in (
        ("electron", "eg", "egammas"),
        ("tau", "tau", "taus"),
        ("jet", "jet", "jets"),
    ):
        folders[subfolder] = records(
            collection, **{f"{prefix}IEt": "pt", f"{prefix}IEta": "eta", f"{prefix}IPhi": "phi"}
        )
    for collection, subfolder in (("met", "MET"), ("mht", "MHT"), ("met_hf", "FET"), ("mht_hf", "FHT")):
        folders[subfolder] = records(collection, Et="pt", phi="phi")
    numbers = np.arange(len(events), dtype=np.uint64)
    folders["event_info"] = awkward.Array(
        {"run": numbers * 0 + 396102, "lumi": numbers // 7, "event": numbers + (1 << 60)}
    )
    folders["seeds"] = awkward.Array({"L1_Even": numbers % 2 == 0})
    return write_folders(folder, folders, name, **options)


def write_nanoaod(path, events, full):
    """With CMSSW's steps, which are not quite the hardware's, and with objects of another crossing in front."""

    def wrapped(phi):
        return (phi + math.pi) % math.tau - math.pi

    def record(name, columns):
        early = [{name: [{"pt": 400, "eta": 1, "phi": 1, "quality": 12, "bx": -1}, *event[name]]} for event in events]
        columns |= {"bx": lambda each: each.get("bx", 0)} | ({"hwPt": lambda each: each["pt"]} if full else {})
        return awkward.zip({column: _lists(early, name, value, np.float32) for column, value in columns.items()})

    calorimeter = {"pt": lambda o: o["pt"] / 2 + 1e-6, "eta": lambda o: o["eta"] * 0.0435}
    calorimeter["phi"] = lambda o: wrapped(o["phi"] * 0.0435)
    muon = {"pt": lambda o: (o["pt"] - 1) / 2, "eta": lambda o: 1.0, "phi": lambda o: -2.0}
    muon |= {"etaAtVtx": lambda o: o["eta"] * 0.010875, "phiAtVtx": lambda o: wrapped(o["phi"] * 0.010908)}
    kinds = {name: kind for name, kind in SUMS.items() if full or kind in (1, 2, 3, 8)}
    events = [e | {"sums": [e[name][0] | {"kind": kind} for name, kind in kinds.items()]} for e in events]
    sums = {"pt": calorimeter["pt"], "phi": calorimeter["phi"], "etSumType": lambda o: o.get("kind", 2)}
    columns = {"L1Mu": record("muon", muon | {"hwQual": lambda o: o["quality"]}), "L1EtSum": record("sums", sums)}
    columns |= {
        prefix: record(name, dict(calorimeter))
        for name, prefix in (("electron", "L1EG"), ("tau", "L1Tau"), ("jet", "L1Jet"))
    }
    columns |= {"run": np.ones(len(events), np.uint32), "event": np.arange(len(events), dtype=np.uint64)}
    with uproot.recreate(path) as file:
        tree = file.mktree("Events", {name: awkward.type(value).content for name, value in columns.items()})
        if events:
            tree.extend(columns)
    return path
