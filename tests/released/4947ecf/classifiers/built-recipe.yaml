version: 1
seed: 0
data:
  background: []
  labelled:
  - /data/labelled.csv
  columns:
  - lepton_pt
  - met
  - angle
  label: truth
  momenta: []
  signals: {}
  codes: false
  unit:
  weights:
  branches:
  training_share: 0.6
  train_on_first: false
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
  width: 8
  range:
  fields: []
encoding:
  kind: standard
  bits: 8
  reach: 8.0
embedding:
models:
  mlp:
    hidden:
    - 3
    precision:
      weight_bits: 7
      activation_bits: 12
      activation_reach: 64.0
      output_bits: 15
      output_reach: 256.0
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
    kind: classifier
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
  tensor-train:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    kind: reuploading
    layers: 1
    training:
      steps: 50
      batch: 512
      events:
      learning_rate: 0.1
      final_learning_rate: 1e-05
      start_spread: 0.2
      prior_weight: 1.0
    surrogate:
      error: 0.3
      sines: table
      form: tensor-train
  state-vector:
    embedded: true
    budget:
      latency_ns:
      luts:
      dsps:
    kind: reuploading
    layers: 2
    training:
      steps: 50
      batch: 512
      events:
      learning_rate: 0.1
      final_learning_rate: 1e-05
      start_spread: 0.2
      prior_weight: 1.0
    surrogate:
      error: 0.3
      sines: table
      form: state-vector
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
  efficiency: 0.05
  confidence:
verification:
  events: 10000
robustness:
  events: 200
  realisations: 2
