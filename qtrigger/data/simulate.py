"""Writes simulated events to a file, from whichever generator makes the sample."""

from pathlib import Path

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.data.writing import as_stored, write_events
from qtrigger.events.formats.hdf5 import is_our_hdf5
from qtrigger.events.formats.text import is_synthetic_table
from qtrigger.events.jets import write_latents
from qtrigger.events.layout import ADC2021
from qtrigger.events.samples import Sample
from qtrigger.events.synthetic import SAMPLES
from qtrigger.events.synthetic.dijets import DIJET_SAMPLES, write_dijets
from qtrigger.events.synthetic.latents import LATENT_SAMPLES, latent_source
from qtrigger.events.synthetic.source import synthetic_source
from qtrigger.events.synthetic.susy import write_susy_csv

MAX_EVENTS = 1_000_000_000
_LATENTS = {f"latent-{sample}": sample for sample in LATENT_SAMPLES}


def simulate_to_file(
    out: str | Path, events: int, *, sample: str = "background", seed: int = 0, latent_size: int = 8
) -> None:
    """Writes ADC2021's layout, test vectors, a labelled table, latent dijets or Pythia's jets, marked as synthetic."""
    out, ours = Path(out), {"creator": "qtrigger"}
    if not 1 <= events <= MAX_EVENTS:
        raise InputError(f"the number of events goes from 1 to {MAX_EVENTS:,}; {events:,} was asked for.")
    if sample in SAMPLES and out.name.lower().endswith((".txt", ".txt.gz")):
        from qtrigger.data.vectors import save_vectors

        save_vectors(Sample((synthetic_source(sample, events, seed),)), out)
    elif sample in SAMPLES:
        chunks = Sample((synthetic_source(sample, events, seed),)).map_measured(ADC2021, as_stored, "simulating")
        write_events(out, chunks, {"synthetic": 1, "sample": sample, "seed": seed}, events)
    elif sample == "susy":
        if out.suffix.lower() != ".csv":
            raise InputError(f"{out}: the susy sample is a labelled table, so name a .csv file.")
        with staged_file(out, is_synthetic_table) as staged:
            write_susy_csv(staged, events, seed)
    elif sample in _LATENTS:
        latents = Sample((latent_source(_LATENTS[sample], events, seed, latent_size=latent_size),))
        with staged_file(out, is_our_hdf5) as staged:
            write_latents(staged, latents.map_values(lambda *chunk: chunk[2], "simulating"), {**ours, "synthetic": 1})
    elif sample in DIJET_SAMPLES:
        with staged_file(out, is_our_hdf5) as staged:
            write_dijets(staged, sample, events, seed, {**ours})
    else:
        raise InputError(
            f"there is no sample {sample!r}. Choose from {', '.join([*SAMPLES, 'susy', *_LATENTS, *DIJET_SAMPLES])}."
        )
