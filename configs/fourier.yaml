# Boosted trees on the window's low frequencies. Of a colour image they read green.
operator:
  method: window
  window: 11x11
  extractor: {kind: fourier, cycles: 3, channel: green}
  classifier: {kind: boost, stages: 10}
