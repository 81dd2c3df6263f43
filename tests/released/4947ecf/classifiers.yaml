version: 1
data:
  labelled: [labelled.csv]
  columns: [lepton_pt, met, angle]
  label: truth
inputs: {format: features, width: 8}
encoding: {kind: standard, bits: 8, reach: 8}
models:
  mlp: {kind: classifier, hidden: [3], training: {steps: 200}}
  tensor-train: {kind: reuploading, layers: 1, training: {steps: 50}, surrogate: {form: tensor-train, error: 0.3}}
  state-vector: {kind: reuploading, layers: 2, training: {steps: 50}, surrogate: {form: state-vector, error: 0.3}}
calibration: {efficiency: 0.05}
robustness: {events: 200, realisations: 2}
