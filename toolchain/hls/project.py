"""Writes a Program as an hls4ml project. Every type is given, since hls4ml's defaults truncate and wrap."""

from pathlib import Path
from typing import Any

import numpy as np
from hls4ml.backends import get_backend
from hls4ml.model import ModelGraph
from hls4ml.writer.vitis_writer import VitisWriter
from ruamel.yaml import YAML

from qtrigger.core.fixed_point import FixedFormat
from qtrigger.firmware_templates import render
from qtrigger.toolchain.firmware import NewFirmware
from qtrigger.toolchain.hls.layers import register
from qtrigger.toolchain.program import Program
from qtrigger.toolchain.program.operations import Affine, Bounds, Quantise
from qtrigger.toolchain.target import Target

# hls4ml prints weights as floats, and Vitis unrolls no more products than this in one array.
_DENSE_BITS, _DENSE_PRODUCTS = 48, 4096
_ROUNDINGS = {"down": "TRN", "up": "RND", "even": "RND_CONV"}


def write_hls(firmware: NewFirmware) -> None:
    """The top function is `name(codes, thresholds, score, fire)`, all of them integers."""
    folder, name, program, vectors = firmware.folder / "hls", firmware.top, firmware.program, firmware.vectors
    graph = model_graph(folder, name, program, firmware.target)
    _ProjectWriter().write_hls(graph)
    _write_config(folder, graph.config.config, (firmware.destination or firmware.folder).absolute() / "hls")
    values = {"inputs": program.bounds[0].size, "outputs": program.outputs, "ports": program.threshold_ports}
    (folder / f"{name}_test.cpp").write_text(render("hls/bench.cpp", name=name, vectors=len(vectors.codes), **values))
    limits = {"low": program.bounds[0].low, "high": program.bounds[0].high}
    bridge = render("hls/bridge.cpp", name=name, threshold_range=program.threshold_format.range, **limits, **values)
    (folder / f"{name}_bridge.cpp").write_text(bridge)
    (folder / "tb_data").mkdir(exist_ok=True)
    np.savetxt(folder / "tb_data" / "inputs.dat", np.hstack([vectors.codes, vectors.thresholds]), "%d")
    np.savetxt(folder / "tb_data" / "expected.dat", vectors.expected, "%d")


def _write_config(folder: Path, config: dict[str, Any], destination: Path) -> None:
    """hls4ml works in `OutputDir`, wherever it found this file, and takes the ports in the order of their keys."""
    yaml = YAML(typ="safe")
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    # A path stays on one line, and reads the same in any locale.
    yaml.width, yaml.allow_unicode = 1 << 16, False
    yaml.dump(config | {"OutputDir": str(destination)}, folder / "hls4ml_config.yml")


def model_graph(folder: Path, name: str, program: Program, target: Target) -> Any:
    register()
    names = ["codes", *(f"{operation.layer}_{at}" for at, operation in enumerate(program.operations) if at)]
    layers: list[dict[str, Any]] = []
    precisions: dict[str, dict[str, str]] = {}

    def add(kind: str, layer: str, types: dict[str, str], **attributes: Any) -> None:
        layers.append({"class_name": kind, "name": layer, **attributes})
        precisions[layer] = types

    def integers(kept: FixedFormat) -> str:
        return _type(FixedFormat(kept.width, 0, kept.signed))

    for port, kept, size in (
        ("codes", program.bounds[0].format, program.bounds[0].size),
        ("thresholds", program.threshold_format, program.threshold_ports),
    ):
        add("InputLayer", port, {"result": integers(kept)}, input_shape=[size], type_name=f"{port}_t")

    for layer, operation, bounds in list(zip(names, program.operations, program.bounds, strict=True))[1:]:
        sources, inputs = program.sources(operation), [names[source] for source in operation.sources]
        types = {"result": _type(bounds.format)}
        adders = isinstance(operation, Affine) and operation.dense and target.hls_dense == "adder-graph"
        if isinstance(operation, Quantise):
            types = {"result": _type(operation.format, _ROUNDINGS[operation.rounding], "SAT")}
            add("Activation", layer, types, inputs=inputs, activation="linear" if operation.format.signed else "relu")
        elif isinstance(operation, Affine) and _suits_dense(operation, sources[0], bounds) and not adders:
            fractions = {"weight": operation.fraction - sources[0].fraction, "bias": operation.fraction}
            arrays = {}
            for key, codes in (("weight", operation.matrix(sources[0].size)), ("bias", operation.bias)):
                # hls4ml takes weights of one bit for a binary network's.
                types[key] = _type(FixedFormat.holding(min(codes.min(), -2), codes.max(), fractions[key]))
                arrays[f"{key}_data"] = np.ldexp(codes, -fractions[key])
            # Partial sums may wrap, since the whole is known to fit.
            types["accum"] = types["result"]
            add("Dense", layer, types, inputs=inputs, n_in=sources[0].size, n_out=bounds.size, **arrays)
        else:
            add(
                "ProgramLayer",
                layer,
                types,
                inputs=inputs,
                operation=operation,
                sources=sources,
                size=bounds.size,
                adders=adders,
            )
    types = {"result": "ufixed<1,1>", "score": integers(program.score_format), "fire": "ufixed<1,1>"}
    add(
        "CompareLayer",
        "compare",
        types,
        inputs=[names[-1], "thresholds"],
        outputs=["score", "fire"],
        size=program.threshold_ports,
        outputs_given=program.outputs,
        compared=program.compared,
    )

    config = get_backend("Vitis").create_initial_config(
        part=target.part, clock_period=round(target.clock_ns, 3), write_weights_txt=False
    )
    config |= {"Backend": "Vitis", "OutputDir": str(folder), "ProjectName": name, "Stamp": program.hash[:8]}
    config["HLSConfig"] = {
        "Model": {
            "Precision": "fixed<18,8>",
            "ReuseFactor": 1,
            "Strategy": "Latency",
            "PipelineStyle": "pipeline",
            "PipelineInterval": target.interval if program.loops else 1,
        },
        "LayerName": {layer: {"Precision": types} for layer, types in precisions.items()},
    }
    return ModelGraph.from_layer_list(config, layers, ["codes", "thresholds"], ["compare"])


def _suits_dense(operation: Affine, source: Bounds, result: Bounds) -> bool:
    return operation.dense and source.size * result.size <= _DENSE_PRODUCTS and result.format.width <= _DENSE_BITS


def _type(kept: FixedFormat, *modes: str) -> str:
    return f"{'' if kept.signed else 'u'}fixed<{','.join([str(kept.width), str(kept.width - kept.fraction), *modes])}>"


class _ProjectWriter(VitisWriter):
    def print_array_to_cpp(
        self, var: Any, odir: str, namespace: str | None = None, write_txt_file: bool = True
    ) -> None:
        """hls4ml's form of the weights takes five times as long to compile as all the rest."""
        codes = np.ldexp(var.data.ravel(), var.type.precision.fractional).astype(np.int64).tolist()
        text = render("hls/weights.h", name=var.name, definition=var.definition_cpp(), values=list(var), codes=codes)
        (Path(odir) / "firmware" / "weights" / f"{var.name}.h").write_text(text)

    def write_test_bench(self, model: Any) -> None:
        """hls4ml's prints six digits and checks nothing, so `write_hls` writes ours."""

    def write_bridge(self, model: Any) -> None:
        """hls4ml's wraps what does not fit a port."""

    def write_yml(self, model: Any) -> None:
        """hls4ml's imports TensorFlow, and sorts the ports by name."""
