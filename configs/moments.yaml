# Boosted trees on the window's moments. Of a colour image they read green.
operator:
  method: window
  window: 9x9
  extractor: {kind: moments, order: 4, channel: green}
  classifier: {kind: boost, stages: 10}
