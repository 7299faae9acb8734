# Five trees on random windows, and a tree over their votes (Hirata, 2009).
data:
  training: ../jung-images/level1.set
  level2: ../jung-images/level2.set
  test: ../jung-images/test.set
operator:
  method: two-level
  domain: 9x7
  count: 5
  points: 40
  include_center: true
  classifier: tree
