# Boosted trees on the window's histogram of oriented gradients. Of a colour image they read green.
operator:
  method: window
  window: 9x9
  extractor: {kind: hog, orientations: 9, channel: green}
  classifier: {kind: boost, stages: 10}
