# One decision tree on the pixels of a 9x7 window.
data:
  training: ../jung-images/training.set
  test: ../jung-images/test.set
operator:
  method: window
  window: 9x7
  classifier: tree
