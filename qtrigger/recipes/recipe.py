"""What a recipe may say. docs/recipes.md describes each key."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from qtrigger.calibration.working_points import DEFAULT_EFFICIENCY
from qtrigger.core.settings import Count, OneOrMore, Portion, Positive, Settings
from qtrigger.events import codes
from qtrigger.events.input_formats import InputField, ObjectInputs
from qtrigger.events.reading import Branches, Reading, Unit
from qtrigger.events.samples import Sample
from qtrigger.kinds.base import AnyModel
from qtrigger.models.encodings import RawEncoding, StandardEncoding, SurpriseEncoding
from qtrigger.models.jets.encoder import JetSettings
from qtrigger.models.networks.settings import EmbeddingSettings
from qtrigger.toolchain.target import Budget, Target

MAX_TRAINING_EVENTS = 20_000_000


def _folder_name(name: str) -> str:
    if not len(name) <= 40 or not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise ValueError("a model's name is up to 40 small letters and digits, joined by - or _, with a letter first")
    return name


class Smearing(Settings):
    """Smears the pT of a share of the training events."""

    strength: Positive
    relative: bool = False
    share: float = Field(default=1.0, gt=0, le=1)


class Data(Settings):
    background: Annotated[list[Path], OneOrMore] = []
    labelled: Annotated[list[Path], OneOrMore] = []
    columns: Annotated[list[str], OneOrMore] = []
    label: str | None = None
    momenta: Annotated[list[str], OneOrMore] = []
    signals: dict[str, Path] = {}
    codes: bool = False
    unit: Unit | None = None
    weights: str | None = None
    branches: Branches | None = None
    training_share: float = Field(default=0.6, gt=0, lt=1)
    train_on_first: bool = False
    training_events: int = Field(default=500_000, ge=100, le=MAX_TRAINING_EVENTS)
    smearing: Smearing | None = None

    def share_sizes(self, events: int) -> list[int]:
        """Training takes its share up to its limit, and calibration and test halve the rest."""
        training = min(int(events * self.training_share), self.training_events)
        return [training, (events - training + 1) // 2, (events - training) // 2]


class Synthetic(Settings):
    """How many events the generator makes when no background file is given."""

    calibration_events: Count = 10_000_000
    test_events: Count = 10_000_000
    signal_events: Count = 100_000
    latent_size: int | None = Field(default=None, ge=1, le=64)


class FeatureInputs(Settings):
    """Plain features. Without `fields`, `width` bits span `range`, or four times that of the training events."""

    format: Literal["features"]
    width: int = Field(default=12, ge=4, le=codes.MAX_FIELD_WIDTH)
    range: tuple[float, float] | None = None
    fields: list[InputField] = Field(default=[], max_length=codes.MAX_FEATURES)

    @model_validator(mode="after")
    def _range_rises(self) -> "FeatureInputs":
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("a range is [low, high]")
        return self


def _kind_of_inputs(given: Any) -> str:
    format = given.get("format") if isinstance(given, dict) else getattr(given, "format", None)
    return "features" if format == "features" else "objects"


Inputs = Annotated[
    Annotated[ObjectInputs, Tag("objects")] | Annotated[FeatureInputs, Tag("features")], Discriminator(_kind_of_inputs)
]


class SharedBudget(Budget):
    """Limits for each model that sets none of its own. With `search`, the build prunes and narrows to meet them."""

    search: bool = False


class CalibrationSettings(Settings):
    efficiency: float = Field(default=DEFAULT_EFFICIENCY, gt=0, lt=1)
    confidence: Annotated[Portion, Field(ge=0.5)] | None = None


class VerificationSettings(Settings):
    events: int = Field(default=10_000, ge=10_000, le=1_000_000)


class RobustnessSettings(Settings):
    events: int = Field(default=3000, ge=10, le=1_000_000)
    realisations: int = Field(default=10, ge=1, le=100)


class Recipe(Settings):
    version: Literal[1] = 1
    seed: int = Field(default=0, ge=0, lt=1 << 32)
    data: Data = Data()
    synthetic: Synthetic = Synthetic()
    jets: JetSettings = JetSettings()
    inputs: Inputs = Field(default_factory=lambda: ObjectInputs(format="default"))
    encoding: SurpriseEncoding | StandardEncoding | RawEncoding = Field(discriminator="kind")
    embedding: EmbeddingSettings | None = None
    models: dict[Annotated[str, AfterValidator(_folder_name)], AnyModel] = Field(min_length=1)
    firmware: Target = Target()
    budget: SharedBudget = SharedBudget()
    calibration: CalibrationSettings = CalibrationSettings()
    verification: VerificationSettings = VerificationSettings()
    robustness: RobustnessSettings | None = None

    @property
    def supervised(self) -> bool:
        return any(model.supervised for model in self.models.values())

    @property
    def reading(self) -> Reading:
        """How the recipe's own files are read."""
        data = self.data
        if isinstance(self.inputs, ObjectInputs):
            layout = self.inputs.as_format().slots
            return Reading(
                True, layout.size, data.unit, data.branches, label=data.label, layout=layout, weights=data.weights
            )
        return Reading(
            objects=False, features=None, columns=tuple(data.columns), label=data.label, weights=data.weights
        )

    def split(self, sample: Sample) -> list[Sample]:
        """Its training, calibration and test shares."""
        sizes = self.data.share_sizes(sample.count)
        return sample.split(sizes, self.seed, sizes[0] * self.data.train_on_first)

    @model_validator(mode="after")
    def _objects_where_needed(self) -> "Recipe":
        if isinstance(self.inputs, FeatureInputs) and (self.encoding.kind == "surprise" or self.data.smearing):
            raise ValueError("inputs: plain features have no pT, so they take the standard encoding and no smearing")
        if self.supervised and not all(model.supervised for model in self.models.values()):
            raise ValueError(
                "models: classifiers train on signal and the others must not, so they need separate recipes"
            )
        return self
