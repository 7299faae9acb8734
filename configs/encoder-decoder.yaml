# An encoder-decoder network, for scenes with several classes.
operator:
  method: network
  design: {kind: encoder-decoder, maps: [32, 64, 128, 256], dropout: 0.1}
  training: {batch: 4, crop: 128, rate: 0.01, augment: auto}
