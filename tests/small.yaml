seed: 1
data: {training_events: 50000}
synthetic: {calibration_events: 200000, test_events: 200000, signal_events: 3000}
encoding: {kind: surprise}
embedding:
  hidden: [16]
  precision: {sparsity: [0.86, 0.5]}
  training: {steps: 4000, altered_share: 0.4}
models:
  ae: {kind: autoencoder, hidden: [4], training: {steps: 1000}}
  vae: {kind: variational, hidden: [6], training: {steps: 1000}}
  qae-local: {kind: quantum-autoencoder, training: {steps: 50}}
  qae-wide: {kind: quantum-autoencoder, embedded: false, entangler: nonlocal, training: {steps: 20}}
firmware: {part: xcvu9p-flga2104-2L-e, clock_mhz: 240.474}
calibration: {efficiency: 1e-3}
