# ISI on a 7x7 window: the operator is a union of hit-or-miss transforms.
data:
  training: ../jung-images/training.set
  test: ../jung-images/test.set
operator:
  method: window
  window: 7x7
  classifier: isi
  extractor: raw-bits
