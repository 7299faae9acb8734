# One tree on the 40 points of an 11x11 window that Relief rates highest.
operator:
  method: window
  window: 11x11
  extractor: {kind: relief, points: 40}
  classifier: tree
