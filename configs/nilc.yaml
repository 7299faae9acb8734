# NILC on the fly, with the published settings.
data:
  training: ../jung-images/level1.set
  level2: ../jung-images/level2.set
  test: ../jung-images/test.set
operator:
  method: nilc
  domain: 9x7
  points: 40
  lambda: 4.2
  max_iter: 50
  max_age: 10
