# NILC on candidates that are trained once. Cross-validation on level2 picks the lambda.
data:
  training: ../jung-images/level1.set
  level2: ../jung-images/level2.set
  test: ../jung-images/test.set
operator:
  method: nilc
  precomputed: true
  lambda: [0.1, 0.5, 1, 2, 4.2, 6]
