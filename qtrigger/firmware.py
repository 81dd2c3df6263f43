"""Writes a trigger's firmware in all its forms, and checks it on events chosen to break it."""

from dataclasses import replace
from typing import Any

import numpy as np

from qtrigger.events.errors import InputError
from qtrigger.events.extremes import extreme_events
from qtrigger.events.parallel import ordered_map
from qtrigger.events.samples import Sample
from qtrigger.events.sources import array_source
from qtrigger.toolchain.hls.library import write_library
from qtrigger.toolchain.hls.project import write_hls
from qtrigger.toolchain.rtl.pipeline import Pipeline
from qtrigger.toolchain.rtl.project import write_rtl
from qtrigger.toolchain.vectors import make_vectors
from qtrigger.trigger import Trigger
from qtrigger.verification import Verification, verify_firmware, verify_models


def verification_events(
    trigger: Trigger, background: np.ndarray, highest: np.ndarray, signals: list[np.ndarray], count: int
) -> dict[str, np.ndarray]:
    """Named groups of codes, `count` events in all."""
    random = np.random.default_rng(trigger.record.recipe["seed"])
    groups = extreme_events(trigger.inputs, background, count // 12, random) | {"highest-scoring background": highest}
    if signals:
        groups["signals"] = np.concatenate([codes[: count // 8 // len(signals)] for codes in signals])
    rest = count - sum(map(len, groups.values()))
    # A small background is filled up with events pieced together from its own values.
    pieced = np.take_along_axis(
        background, random.integers(len(background), size=(max(rest - len(background), 0), background.shape[1])), axis=0
    )
    return groups | {"background": background[:rest]} | ({"shuffled background": pieced} if len(pieced) else {})


def write_and_verify(jobs: list[tuple[Trigger, Pipeline, dict[str, np.ndarray]]]) -> list[dict[str, Any]]:
    """For each (trigger, its pipeline, its verification events), the hardware and verification parts of its report."""
    samples = []
    for trigger, staged, groups in jobs:
        codes, target = np.concatenate(list(groups.values())), trigger.record.target
        vectors = make_vectors(trigger.program, codes, np.random.default_rng(0), trigger.thresholds[0])
        write_hls(trigger.folder / "hls", trigger.firmware_name, trigger.program, target, vectors)
        write_rtl(trigger.folder / "rtl", trigger.firmware_name, trigger.program, staged, trigger.inputs.names, target)
        samples.append(Sample((array_source(codes, holds_codes=True),)))

    def compile_and_run(job: int) -> Verification:
        trigger = jobs[job][0]
        write_library(trigger.folder / "emulator", trigger.name, trigger.firmware_name, trigger.program)
        return verify_firmware(trigger, samples[job])

    sections = []
    for (trigger, staged, groups), sample, verification in zip(
        jobs, samples, ordered_map(compile_and_run, range(len(jobs))), strict=True
    ):
        verify_models(trigger, sample, verification)
        hardware = staged.estimate()
        for engine, check in verification.checks.items():
            if check.differing:
                raise InputError(
                    f"{trigger.name}: {engine} differs from the emulator on {check.differing:,} of {check.events:,} "
                    "events, so nothing was written. Please report this, with the recipe."
                )
        if verification.rtl_latency_cycles is not None:
            hardware = replace(hardware, latency_cycles=verification.rtl_latency_cycles, latency_source="simulation")
        trigger.save_hardware(hardware)
        sections.append(
            {
                "hardware": {"estimate": hardware.as_json()},
                "hls_operations": trigger.program.operation_counts(),
                "verification": verification.as_json()
                | {"events": {name: len(codes) for name, codes in groups.items()}},
            }
        )
    return sections
