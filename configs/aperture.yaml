# One tree on grey levels relative to the centre pixel. Of a colour image it reads green.
operator:
  method: window
  window: 9x9
  extractor: {kind: aperture, k: 10, mul: 0.5, channel: green}
  classifier: tree
