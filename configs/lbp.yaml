# Boosted trees on the local binary pattern at each window point. Of a colour image they read green.
operator:
  method: window
  window: 9x9
  extractor: {kind: lbp, radius: 3, channel: green}
  classifier: {kind: boost, stages: 10}
