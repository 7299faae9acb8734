# Boosted trees on the edge strength at each window point. Of a colour image they read green.
operator:
  method: window
  window: 9x9
  extractor: {kind: sobel, channel: green}
  classifier: {kind: boost, stages: 10}
