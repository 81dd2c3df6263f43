# Starts from roomy networks, and lets the build prune and narrow them until each trigger fits its budget.
# The build writes what it found to built-recipe.yaml, and plots the trade-off in report.html.
#
#   qtrigger build examples/budget-search.yaml --out out/search
encoding: {kind: surprise}

embedding:
  hidden: [32]
  precision: {weight_bits: 5, sparsity: [0.8, 0.4], activation_bits: 11}
  training: {steps: 14000, learning_rate: 0.005, altered_share: 0.4, restarts: 3}

models:
  ae:
    kind: autoencoder
    hidden: [8, 4, 8]
    precision: {weight_bits: 5, output_bits: 10}
    budget: {latency_ns: 55, luts: 5500}
  vae:
    kind: variational
    hidden: [8]
    precision: {weight_bits: 5, output_bits: 10}
  qae-local:
    kind: quantum-autoencoder
    surrogate: {precision_bits: 8}

budget: {latency_ns: 40, luts: 4800, dsps: 16, search: true}
