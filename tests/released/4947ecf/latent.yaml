data:
  background: [latent-training.npy]
  signals: {shifted: latent-signal.npy}
  train_on_first: true
  training_share: 0.3
inputs: {format: features, width: 7, range: [-1, 1]}
encoding: {kind: raw}
models:
  qae-plain:
    kind: quantum-autoencoder
    entangler: nonlocal
    angles: span
    training: {steps: 20}
    surrogate: {precision_bits: 5}
  kernel: {kind: quantum-kernel, layers: 2, events: 40, nu: 0.2, surrogate: {sines: cordic}}
  rbf: {kind: rbf, events: 40, nu: 0.1}
  kmeans: {kind: clusters, centres: means, events: 40}
  qkmedians: {kind: clusters, centres: medians, quantum: true, events: 40}
calibration: {efficiency: 0.04}
