# Anomaly detectors on the latent vectors of two jets: a quantum kernel machine and quantum clusters, with their rivals.
# docs/recipes.md describes every key.
version: 1
seed: 0

data:
  background: []            # Files of (events, 2, size) latents, or of jets' constituents. With none, events are synthetic.
  signals: {}
  train_on_first: true      # As published. Turn it off for files that are sorted by process or by time.
  training_share: 0.2
  training_events: 6000

synthetic: {latent_size: 8, calibration_events: 100000, test_events: 100000, signal_events: 10000}

jets: {latent_size: 8}      # The autoencoder that is trained first, if the files hold constituents.

inputs: {format: features, width: 10, range: [-1, 1]}   # Latents come from a tanh.
encoding: {kind: raw}

models:
  kernel:
    kind: quantum-kernel
    layers: 3
    entanglement: chain     # Or ne0, ne1 or fe.
    events: 600
    surrogate: {error: 0.02}  # The largest error of the score. It sets the observable's rank, and the word lengths.
  rbf: {kind: rbf}
  qkmeans: {kind: clusters, centres: means, quantum: true}      # With `shots: 1000`, training has shot noise.
  qkmedians: {kind: clusters, centres: medians, quantum: true}
  kmeans: {kind: clusters, centres: means}
  kmedians: {kind: clusters, centres: medians}

firmware:
  part: xcvu13p-flga2577-2-e
  clock_mhz: 200.395
  initiation_interval: 30   # The kernel takes an event every 150 ns. The others take one every clock.

calibration:
  efficiency: 1e-3
