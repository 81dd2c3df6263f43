import numpy as np
import pytest
from click.testing import CliRunner

from qtrigger.cli.encode import command
from qtrigger.core.errors import InputError
from qtrigger.data.encode import encode_jets
from qtrigger.events.files import file_source
from qtrigger.events.jets import write_constituents
from qtrigger.models.jets.encoder import encode_events, load_encoder
from support import contents


def dijets(count, seed):
    random = np.random.default_rng(seed)
    events = random.normal(0, 0.2, (count, 2, 100, 3)).astype(np.float32)
    events[..., 2] = random.uniform(50, 200, (count, 2, 1)) * 0.9 ** np.arange(100)
    return events


def latents(path):
    source = file_source(path)
    return source.read(0, source.count)


def test_the_background_leaves_out_what_was_trained_on_and_the_encoder_can_be_reused(tmp_path, monkeypatch):
    from qtrigger.models.jets import training

    trained_on, train = [], training.train_jet_encoder
    monkeypatch.setattr(training, "train_jet_encoder", lambda *given: trained_on.append(given[0]) or train(*given))
    monkeypatch.chdir(tmp_path)
    background, signal = dijets(60, 0), dijets(5, 1)
    write_constituents("qcd.h5", [background], {"synthetic": 1})
    write_constituents("signal.h5", [signal], {})
    options = {"signals": {"new": "signal.h5"}, "latent_size": 4, "epochs": 4, "batch": 8, "share": 0.4}
    files = encode_jets("qcd.h5", "out", **options)
    encode_jets("qcd.h5", "again", **options)
    assert contents(tmp_path / "out") == contents(tmp_path / "again")

    encoder = load_encoder(files.encoder)
    assert np.all(encoder.losses[-1] < 0.8 * encoder.losses[0])
    spread = encode_events(encoder, trained_on[0]).reshape(-1, 4)
    assert spread.mean(0) == pytest.approx(0, abs=0.06) and spread.std(0) == pytest.approx(0.24, abs=0.05)
    untouched = np.array([event for event in background if event.ravel().tolist() not in trained_on[0].tolist()])
    assert (len(untouched), files.background_events, files.left_out) == (36, 36, 24)
    assert np.array_equal(latents(files.background), encode_events(encoder, untouched).reshape(36, 8))
    assert np.array_equal(latents(files.signals["new"]), encode_events(encoder, signal).reshape(5, 8))
    assert file_source(files.background).synthetic and not file_source(files.signals["new"]).synthetic

    np.save("reversed.npy", background[::-1, ..., ::-1])
    line = "--background reversed.npy --columns pt,d_phi,d_eta --encoder out/encoder.npz --out again"
    assert "without the 24" in CliRunner().invoke(command, line, catch_exceptions=False).output
    assert np.array_equal(latents("again/background.h5")[::-1], latents(files.background))
    assert not (tmp_path / "again" / "signals" / "new.h5").exists()

    with pytest.raises(InputError, match="is trained already, at latent size 4"):
        encode_jets("qcd.h5", "refused", encoder=files.encoder, latent_size=8)
    write_constituents("seen.h5", [trained_on[0].reshape(-1, 2, 100, 3)], {})
    with pytest.raises(InputError, match="has learnt from every event"):
        encode_jets("seen.h5", "refused", encoder=files.encoder)
    assert not (tmp_path / "refused").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "fewer than the 10"),
        ({"latent_size": 0}, "latent_size: Input should be greater"),
        ({"columns": ["pt", "pt", "d_eta"]}, "must name each of"),
        ({"signals": {"a/b": "signal.h5"}}, "names a file"),
        ({"encoder": "absent.npz"}, "cannot be read as a jet encoder"),
    ],
)
def test_bad_requests_are_refused(options, message, tmp_path):
    write_constituents(tmp_path / "qcd.h5", [dijets(12, 0)], {})
    with pytest.raises(InputError, match=message):
        encode_jets(tmp_path / "qcd.h5", tmp_path / "out", **options)
