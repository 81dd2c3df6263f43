version: 1
seed: 3
data:
  background: []
  labelled: []
  columns: []
  label:
  momenta: []
  signals: {}
  codes: false
  unit:
  weights:
  branches:
    tree:
    unit: MeV
    level1: true
    met:
      pt: sum_et
      eta:
      phi: sum_phi
      where: {}
    electron:
      pt: e_et
      eta: e_eta
      phi: e_phi
      where: {}
    muon:
      pt: mu_et
      eta: mu_eta
      phi: mu_phi
      where: {}
    jet:
      pt: j_et
      eta: j_eta
      phi: j_phi
      where: {}
  training_share: 0.6
  train_on_first: false
  training_events: 20000
  smearing:
synthetic:
  calibration_events: 5000
  test_events: 5000
  signal_events: 200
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
  format: default
  fields: {}
encoding:
  kind: surprise
  bins_per_octave: 1
  shape_weight: 0.2
  tail_share: 0.3
  tail_weight: 6.0
  certain_pt: 2000.0
  direction_weight: 0.125
embedding:
  hidden:
  - 4
  precision:
    weight_bits: 4
    activation_bits: 10
    activation_reach: 16.0
    output_bits: 8
    output_reach: 8.0
    sparsity:
    - 0.85
    - 0.3
  training:
    steps: 400
    epochs:
    batch: 512
    learning_rate: 0.01
    weight_decay: 0.0
    schedule: cosine
    quantised_share: 0.5
    altered_share: 0.25
    restarts: 1
  objective: geometry
  outputs: 4
  temperature: 0.5
  masking: 0.5
models:
  ae:
    hidden:
    - 3
    precision:
      weight_bits: 4
      activation_bits: 10
      activation_reach: 16.0
      output_bits: 8
      output_reach: 8.0
      sparsity: 0.0
    training:
      steps: 200
      epochs:
      batch: 512
      learning_rate: 0.01
      weight_decay: 0.0
      schedule: cosine
      quantised_share: 0.5
      altered_share: 0.25
      restarts: 1
    kind: autoencoder
    length_weight: 1.0
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
  vae:
    hidden:
    - 4
    precision:
      weight_bits: 4
      activation_bits: 10
      activation_reach: 16.0
      output_bits: 8
      output_reach: 8.0
      sparsity: 0.0
    training:
      steps: 200
      epochs:
      batch: 512
      learning_rate: 0.01
      weight_decay: 0.0
      schedule: cosine
      quantised_share: 0.5
      altered_share: 0.25
      restarts: 1
    kind: variational
    length_weight: 4.0
    latent: 2
    divergence_weight: 0.001
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
  qae-embedded:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    kind: quantum-autoencoder
    entangler: local
    angles: centred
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
      precision_bits: 8
firmware:
  part: xcvu9p-flga2104-2L-e
  clock_mhz: 240.474
  initiation_interval:
  threshold_ports: 4
  hls_dense: multipliers
budget:
  latency_ns:
  luts:
  dsps:
  search: false
calibration:
  efficiency: 0.02
  confidence:
verification:
  events: 10000
robustness:
