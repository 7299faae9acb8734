# Trainable morphology. Each morphological layer gives `filters` maps for each that it takes.
operator:
  method: network
  design:
    kind: morph
    layers:
      - {kind: opening, filters: 4, size: 5, initializer: quadratic}
      - {kind: mix, filters: 4}
      - {kind: closing, size: 5, initializer: random_with_zero_lattice}
  training: {batch: 4, crop: 32, rate: 0.03}
