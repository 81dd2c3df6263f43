import numpy as np
import pytest

from qtrigger.core.errors import InputError
from qtrigger.models.jets.encoder import JetEncoder, encode_events, load_encoder, save_encoder


def test_chamfer_loss_agrees_with_a_loop():
    from qtrigger.models.jets.training import chamfer_loss

    def one_way(one, other):
        return np.mean([min(sum((particle - each) ** 2) for each in other) for particle in one])

    random = np.random.default_rng(0)
    first, second = random.standard_normal((3, 9, 3), np.float32), random.standard_normal((3, 7, 3), np.float32)
    first[:, 5:] = 0
    expected = [one_way(one, other) + one_way(other, one) for one, other in zip(first, second, strict=True)]
    assert chamfer_loss(first, second).numpy() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("size", "parameters"), [(4, 80_548), (8, 160_796), (16, 328_204)])
def test_the_stored_encoder_agrees_with_keras(size, parameters, tmp_path):
    from qtrigger.models.jets.training import jet_autoencoder, stored_layers

    random = np.random.default_rng(size)
    model, decoder = jet_autoencoder(size, random)
    assert model.count_params() == parameters
    assert decoder.output_shape == (None, 100, 3)
    model.set_weights([each + random.normal(0, 0.1, each.shape) * (each.ndim == 1) for each in model.get_weights()])
    mean, deviation = np.array([0.1, -0.2, 5]), np.array([0.5, 2, 9])
    path = tmp_path / "encoder.npz"
    save_encoder(JetEncoder(mean, deviation, stored_layers(model), np.ones((1, 2)), np.zeros(1, np.uint64)), path)

    jets = random.normal(size=(80, 100, 3))
    events = (jets * deviation + mean).astype(np.float32).reshape(40, 600)
    latents = encode_events(load_encoder(path), events)
    assert latents == pytest.approx(model(jets).numpy().reshape(40, 2, size), abs=1e-5)
    assert np.array_equal(latents[33:34], encode_events(load_encoder(path), events[33:34]))

    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cannot be read as a jet encoder"):
        load_encoder(path)
