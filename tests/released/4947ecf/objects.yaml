seed: 3
data:
  training_events: 20000
  branches:
    unit: MeV
    level1: true
    met: {pt: sum_et, phi: sum_phi}
    electron: {pt: e_et, eta: e_eta, phi: e_phi}
    muon: {pt: mu_et, eta: mu_eta, phi: mu_phi}
    jet: {pt: j_et, eta: j_eta, phi: j_phi}
synthetic: {calibration_events: 5000, test_events: 5000, signal_events: 200}
encoding: {kind: surprise, bins_per_octave: 1}
embedding:
  hidden: [4]
  outputs: 4
  precision: {sparsity: [0.85, 0.3]}
  training: {steps: 400}
models:
  ae: {kind: autoencoder, hidden: [3], training: {steps: 200}}
  vae: {kind: variational, hidden: [4], latent: 2, training: {steps: 200}}
  qae-embedded: {kind: quantum-autoencoder, training: {steps: 20}}
firmware: {part: xcvu9p-flga2104-2L-e, clock_mhz: 240.474, threshold_ports: 4}
calibration: {efficiency: 0.02}
