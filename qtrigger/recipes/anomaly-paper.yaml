# The four anomaly triggers with their published settings. They depend on the seed, and detect less than counting
# objects does: see docs/published-claims.md. For a trigger to deploy, start from the anomaly recipe.
# "Our reading" marks what the paper leaves open. docs/recipes.md describes every key.
version: 1
seed: 0

data:
  background: []            # HDF5 or .npy files, from this file's folder. With none, events are synthetic.
  signals: {}
  training_share: 0.6
  training_events: 1000000

inputs:
  format: default

encoding:                   # Our reading: zero mean and unit deviation.
  kind: standard
  bits: 12
  reach: 64

embedding:
  objective: contrastive    # Our reading: SimCLR, whose second view zeroes half of the entries.
  temperature: 0.5
  masking: 0.5
  hidden: [32, 16]
  outputs: 8
  # The paper's networks are in floating point. These widths keep close to that.
  precision: &precision {weight_bits: 8, activation_bits: 12, activation_reach: 64, output_bits: 13, output_reach: 64}
  training: {epochs: 10, batch: 1024, learning_rate: 0.01, weight_decay: 0.01, schedule: cosine, altered_share: 0}

models:
  ae:
    kind: autoencoder
    hidden: [8, 6, 4, 6, 8]
    precision: *precision
    training: &classical {epochs: 70, batch: 1024, learning_rate: 5e-6, schedule: plateau, altered_share: 0}
  vae:                      # Our reading: the autoencoder's widths, and the weight of the divergence.
    kind: variational
    hidden: [8, 6]
    latent: 4
    divergence_weight: 1e-3
    precision: *precision
    training: *classical
  qae-local:
    kind: quantum-autoencoder
    entangler: local
    angles: span            # The training range of each feature becomes 0 to pi.
    training: &quantum {events: 500, batch: 500, steps: 60, learning_rate: 0.15, final_learning_rate: 1e-5, start_spread: 0.01}
  qae-nonlocal:
    kind: quantum-autoencoder
    entangler: nonlocal
    angles: span
    training: *quantum

calibration:
  efficiency: 1e-5
