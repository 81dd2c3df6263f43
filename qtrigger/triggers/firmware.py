"""Writes a trigger's firmware in all its forms, and checks it on events chosen to break it."""

from dataclasses import replace
from functools import partial

import numpy as np

from qtrigger.core.errors import InternalError
from qtrigger.core.progress import log
from qtrigger.events.samples import Sample
from qtrigger.events.sources import array_source
from qtrigger.report.firmware import FirmwareResult
from qtrigger.toolchain.hls.library import write_library
from qtrigger.toolchain.hls.project import write_hls
from qtrigger.toolchain.rtl.pipeline import Pipeline
from qtrigger.toolchain.rtl.project import write_rtl
from qtrigger.toolchain.vectors import make_vectors
from qtrigger.triggers.trigger import Trigger
from qtrigger.triggers.verification import verify_firmware, verify_models


def write_and_verify(trigger: Trigger, staged: Pipeline, groups: dict[str, np.ndarray]) -> FirmwareResult:
    """The hardware and verification parts of the trigger's report. `groups` are its verification events."""
    codes, target, program = np.concatenate(list(groups.values())), trigger.record.target, trigger.program
    log.info("writing the firmware of %s, and checking it on %s events", trigger.name, f"{len(codes):,}")
    vectors = make_vectors(program, codes, np.random.default_rng(0), trigger.thresholds[0], trigger.emulator)
    write_hls(trigger.folder / "hls", trigger.firmware_name, program, target, vectors)
    write_rtl(trigger.folder / "rtl", trigger.firmware_name, program, staged, trigger.inputs.names, target)
    sample = Sample((array_source(codes, holds_codes=True),))
    library = partial(write_library, trigger.folder / "emulator", trigger.name, trigger.firmware_name, program)
    verification = verify_firmware(trigger, sample, library)
    verify_models(trigger, sample, verification)
    for engine, check in verification.checks.items():
        if check.differing:
            raise InternalError(
                f"{trigger.name}: {engine} differs from the emulator on {check.differing:,} of {check.events:,} "
                "events, so nothing was written."
            )
    hardware = staged.estimate()
    if verification.rtl_latency_cycles is not None:
        hardware = replace(hardware, latency_cycles=verification.rtl_latency_cycles, latency_source="simulation")
    trigger.save_hardware(hardware)
    return FirmwareResult(
        program_hash=program.hash,
        hardware={"estimate": hardware},
        hls_operations=program.operation_counts(),
        verification=verification.result().model_copy(
            update={"events": {name: len(each) for name, each in groups.items()}}
        ),
    )
