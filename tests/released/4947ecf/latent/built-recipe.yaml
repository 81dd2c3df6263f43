version: 1
seed: 0
data:
  background:
  - /data/latent-training.npy
  labelled: []
  columns: []
  label:
  momenta: []
  signals:
    shifted: /data/latent-signal.npy
  codes: false
  unit:
  weights:
  branches:
  training_share: 0.3
  train_on_first: true
  training_events: 500000
  smearing:
synthetic:
  calibration_events: 10000000
  test_events: 10000000
  signal_events: 100000
  latent_size:
jets:
  latent_size: 8
  columns:
  share: 0.5
  events: 50000
  epochs: 40
  patience: 8
  batch: 256
  learning_rate: 0.001
inputs:
  format: features
  width: 7
  range:
  - -1.0
  - 1.0
  fields: []
encoding:
  kind: raw
embedding:
models:
  qae-plain:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    kind: quantum-autoencoder
    entangler: nonlocal
    angles: span
    training:
      steps: 20
      batch: 2048
      events:
      learning_rate: 0.01
      final_learning_rate: 1e-05
      start_spread: 0.01
      prior_weight: 0.0
    surrogate:
      form: tensor-train
      sines: table
      precision_bits: 5
  kernel:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    events: 40
    nu: 0.2
    surrogate:
      error: 0.02
      sines: cordic
    kind: quantum-kernel
    layers: 2
    entanglement: chain
  rbf:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    events: 40
    nu: 0.1
    surrogate:
      error: 0.02
      sines: table
    kind: rbf
    gamma:
  kmeans:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    kind: clusters
    centres: means
    quantum: false
    shots:
    clusters: 2
    jets: 2
    events: 40
    surrogate:
      error: 0.02
      sines: table
  qkmedians:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    kind: clusters
    centres: medians
    quantum: true
    shots:
    clusters: 2
    jets: 2
    events: 40
    surrogate:
      error: 0.02
      sines: table
firmware:
  part: xcvu13p-flga2577-2-e
  clock_mhz: 200.395
  initiation_interval:
  threshold_ports: 5
  hls_dense: multipliers
budget:
  latency_ns:
  luts:
  dsps:
  search: false
calibration:
  efficiency: 0.04
  confidence:
verification:
  events: 10000
robustness:
