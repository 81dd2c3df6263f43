"""A user's trained Keras, QKeras, ONNX or QONNX network."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from qtrigger.core.arrays import Reals
from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.core.progress import log
from qtrigger.kinds.base import Head, HeadInput, Probed, Probes
from qtrigger.kinds.detector import Detector, FeatureExtractor, ImportedModel, Importer
from qtrigger.models.encodings import Encoding
from qtrigger.models.importing.ports import Ports
from qtrigger.models.networks.graph import Graph, Score
from qtrigger.toolchain.lowering.graph import GraphPrecision, lower_graph
from qtrigger.toolchain.lowering.word_lengths import StatedError
from qtrigger.toolchain.target import Target


class NetworkImporter(Importer):
    """docs/own-models.md describes each keyword."""

    last_resort = True
    kind: Literal["network"] = "network"
    score: Score = "output"
    weights: Path | None = None
    layer: str | None = None
    scaling: Path | None = None
    log_pt: bool = False

    def lower(
        self,
        model: Any,
        values: np.ndarray | None,
        target: Target,
        error: float | None = None,
        output: int = 0,
        ports: Ports | None = None,
    ) -> ImportedModel:
        from qtrigger.models.importing.inputs import as_objects
        from qtrigger.models.importing.network import feature_count, import_network
        from qtrigger.models.importing.readers import read_source
        from qtrigger.models.importing.scaling import read_scaling
        from qtrigger.toolchain.lowering.graph_precision import fit_design

        with _naming(model):
            source = read_source(model, self.weights, self.layer)
            features = feature_count(source)
            if ports:
                ports.require_features(features)
            if values is not None and values.shape[1] != features:
                raise InputError(f"it reads {features} values an event, but the data have {values.shape[1]}")
        scaling = read_scaling(
            self.scaling, self.log_pt, features, ports.model_inputs.layout if ports else None, self.codes
        )
        with _naming(model):
            network = import_network(source, self.score, scaling, ports)
            if self.codes and not ports and not (network.own_inputs and (network.own_inputs.steps == 1).all()):
                raise InputError("nothing gives the widths of its codes; pass --inputs, or --data with typical events")
            log.info(f"lowering the network, and comparing it with {source.framework}")
            design, fidelity = fit_design(network, values, error, output)
        inputs = ports.format if ports else as_objects(design.inputs, values)
        codes = Encoding(
            np.ones(features), np.zeros(features), FixedFormat.holding(inputs.low.min(), inputs.high.max())
        )
        stepped = design.steps_in(network.graph)
        head = GraphHead(
            "graph", network.graph, design.inputs.steps, design.precision, None if stepped else fidelity.stated
        )
        widths = sorted({field.width for field in inputs.fields if field.width})
        details = {
            "framework": source.framework,
            "score": self.score,
            "multiplications": network.graph.weight_count,
            "input_bits": widths[0] if len(widths) == 1 else f"{widths[0]} to {widths[-1]}",
            "input_range": f"{inputs.values(inputs.low).min():.4g} to {inputs.values(inputs.high).max():.4g}",
            "data": "synthetic" if fidelity.synthetic else "given",
            "exact": fidelity.exact,
            "agreement": fidelity.agreement(source.framework),
        }
        if ports:
            details["reads"] = ports.description
        if fidelity.stated:
            details["stated_error"] = str(fidelity.stated)
        if design.rounded and error is None:
            details["default_error"] = (
                f"{fidelity.allowed_error:.3g} allowed and {fidelity.error:.3g} measured; "
                "far from the median score, both are in proportion to the distance"
            )
        lowered = Detector(FeatureExtractor(codes, floors=ports.floors if ports else None), head, output).lower(
            inputs, target, []
        )
        typical = design.inputs.digitise(fidelity.values)[0]
        return ImportedModel(lowered, ports.at_ports(typical) if ports else typical, error, fidelity.measured, details)


@dataclass(frozen=True)
class GraphHead(Head):
    """Its features are the input codes, which times `steps` are the graph's inputs."""

    approximates = True

    kind: Literal["graph"]
    graph: Graph
    steps: Reals
    precision: GraphPrecision
    error: StatedError | None = None

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.graph(features * self.steps)

    def lower(self, given: HeadInput) -> Probes:
        lower_graph(given.draft, given.features, self.graph, self.precision, self.steps)
        return {}

    def lower_fixed_part(self, given: HeadInput) -> Probes:
        self.lower(given)
        return {"outputs": [-1]}

    def stated_error(self) -> StatedError | None:
        return self.error

    @property
    def squashes(self) -> bool:
        return self.graph.squashes

    def exact(self, probed: Probed) -> np.ndarray:
        return self.graph(probed["features"][0] * self.steps, precise=self.error is not None)


@contextmanager
def _naming(model: Any) -> Iterator[None]:
    """Puts the model's file in front of any error."""
    try:
        yield
    except InputError as error:
        name = f"{model if isinstance(model, str | Path) else 'the model'}: "
        raise InputError(f"{name}{str(error).removeprefix(name).rstrip('.')}.") from None
