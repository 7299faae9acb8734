# Choose a tree's window and depth by cross-validation on the training pages, then test the best.
data:
  training: ../jung-images/training.set
  test: ../jung-images/test.set
operator:
  method: window
grid:
  operator.window: [5x5, 9x7, 13x11]
  operator.classifier.max_depth: [12, 18, 30]
cross_validation:
  folds: 4
