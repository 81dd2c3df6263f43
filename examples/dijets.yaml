# An autoencoder and an 8-qubit quantum autoencoder on plain features, with no embedding: here the 2 x 8 latent
# dijets of Wozniak, Belis, Puljak et al. (arXiv:2301.10780; Zenodo record 7673769).
#
#   qtrigger build examples/dijets.yaml --out out/dijets \
#       --background latentrep_QCD_sig.h5 --signal graviton=latentrep_RSGraviton_WW_NA_35.h5
inputs: {format: features, width: 12}
encoding: {kind: standard, bits: 9, reach: 16}

models:
  ae:
    kind: autoencoder
    hidden: [8, 4, 8]
    precision: {weight_bits: 6, activation_bits: 9, activation_reach: 16, output_bits: 9, output_reach: 16}
  qae-local:
    kind: quantum-autoencoder

calibration: {efficiency: 1e-2}
