"""The whole CMS menu of 2025 from Parquet folders, which repeat that year's collisions.

Those were triggered, so they are busier than zero-bias events and fire far more seeds.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import DATA, ROOT, Row
from rates import measured

import qtrigger

# Each file repeats the 3,564 rows this often, which makes about 264,000 events.
REPEATS, FILES = 74, 16
TARGET_HZ = 250_000


def write_data(folder: Path, files: int = FILES) -> Path:
    sys.path.append(str(ROOT / "tests" / "helpers"))
    from menus import vectors_as_folders

    from level1_folders import write_folders

    seeds = {seed["name"]: seed["bit"] for seed in json.loads((DATA / "cms" / "menu-2025.json").read_text())}
    collections = vectors_as_folders(DATA / "cms" / "collisions-2025.txt.gz", seeds, REPEATS)
    for number in range(files):
        # Exact copies would be refused, so each file starts a row later.
        write_folders(folder, {name: records[number:] for name, records in collections.items()}, f"run{number}")
    return folder


def _speed(what: str, menu: Path, events: Path) -> Iterator[Row]:
    times = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        count = qtrigger.menu_rates(menu, events, bunches=2748)["events"]
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, processor = map(min, zip(*times, strict=True))
    figure = f"{count / wall:,.0f} a second, {1e6 * processor / count:.1f} µs of CPU each"
    yield f"`menu_rates` of {count:,} events, {what}", figure, f"{TARGET_HZ:,}", count / wall >= TARGET_HZ


def cms_menus() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, source = Path(scratch), DATA / "cms" / "menu-2025.json"
        many, few = write_data(folder / "many"), write_data(folder / "few", FILES // 4)
        table = {"prescales": DATA / "cms" / "prescales-2025.csv", "prescale_column": "2p0E34"}
        qtrigger.import_menu(source, folder / "prescaled.yaml", **table)
        qtrigger.import_menu(source, folder / "unprescaled.yaml")
        yield from _speed("2025's menu with its prescales", folder / "prescaled.yaml", many)
        yield from _speed("with none", folder / "unprescaled.yaml", many)
        small, large = (
            measured("menu", "rates", folder / "prescaled.yaml", each, "--bunches", 1)[1] for each in (few, many)
        )
        yield (
            "Peak memory on a quarter of them, and on all",
            f"{small:.2f} and {large:.2f} GB",
            "No growth",
            large < 1.2 * small,
        )
