"""Latency and area of the default triggers in Yosys, beside dense 8-bit weights and the gate-by-gate surrogate."""

from collections.abc import Iterator

from common import OUT, Row, default_build

import qtrigger
from qtrigger.recipes.recipe import Recipe
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.parts import PARTS

_DIE = PARTS["xcvu9p"]
# Latency in ns, LUTs and DSPs.
LIMITS = {
    "qae-local": (50, 8000, 16),
    "qae-nonlocal": (50, 8000, 16),
    "vae": (55, 15_000, None),
    "ae": (80, 15_000, None),
    "qae-wide": (100, _DIE.resources.lut // _DIE.dies, _DIE.resources.dsp // _DIE.dies),
}


def _figures(used: Hardware) -> str:
    return f"{used.latency_ns:.1f} ns, {used.lut:,} LUT, {used.ff:,} FF, {used.dsp} DSP, {used.bram} BRAM"


def firmware() -> Iterator[Row]:
    measured = {}
    for name, (latency_ns, luts, dsps) in LIMITS.items():
        trigger = qtrigger.Trigger.open(default_build() / name)
        built, used = trigger.built_hardware(), measured.setdefault(name, qtrigger.synthesise(trigger))
        met = used.latency_ns <= latency_ns and used.lut <= luts and used.dsp <= (dsps or used.dsp)
        target = f"{latency_ns} ns, {luts:,} LUT" + (f", {dsps:,} DSP" if dsps else "")
        yield f"`{name}`: latency by {used.latency_source}, area by Yosys", _figures(used), target, met
        stages = f"{built.slowest_stage_ns:.2f} ns modelled; {used.series7_stage_ns:.2f} ns in Yosys, for the 7 series"
        yield (
            f"  slowest stage (estimated {built.lut:,} LUT)",
            stages,
            f"{built.clock_ns:.2f} ns modelled",
            built.meets_clock,
        )

    settings = qtrigger.load_recipe("anomaly", models="qae-local", efficiency=1e-3).model_dump()
    settings["embedding"]["precision"] |= {"weight_bits": 8, "sparsity": 0.0}
    settings["synthetic"] |= {"calibration_events": 100_000, "test_events": 100_000}
    qtrigger.build(Recipe.model_validate(settings), OUT / "dense")
    dense = qtrigger.synthesise(OUT / "dense" / "qae-local", timing=False)
    share = measured["qae-local"].lut / dense.lut
    yield "`qae-local` with dense 8-bit weights", _figures(dense), "", None
    yield "  the default's share of its LUTs", f"{share:.2f}", "0.25", share <= 0.25

    bits = settings["models"]["qae-local"]["surrogate"]["precision_bits"]
    tables, cordic, gates = qtrigger.study_surrogates(default_build() / "qae-local", OUT / "surrogates")[
        "forms"
    ].values()
    ours = next(point for point in tables if point["bits"] == bits)
    # Each rival gets its cheapest design whose error is no more than a quarter above ours.
    rivals = [
        next(point for point in form if point["relative_rms"] <= 1.25 * ours["relative_rms"])
        for form in (cordic, gates)
    ]
    for name, point in zip(
        ("tensor train with tables", "tensor train with CORDIC", "gate by gate"), (ours, *rivals), strict=True
    ):
        figures = (
            f"error {point['relative_rms']:.1e}, {point['latency_ns']:.0f} ns, {point['lut']:,} LUT, {point['dsp']} DSP"
        )
        yield f"Head, {name}, {point['bits']} bits (estimate)", figures, "", None
    area, latency = (ours[key] / rivals[1][key] for key in ("lut", "latency_ns"))
    yield (
        "  tables as a share of gate by gate: LUTs, latency",
        f"{area:.3f}, {latency:.3f}",
        "0.1, 0.333",
        area <= 0.1 and latency <= 1 / 3,
    )
