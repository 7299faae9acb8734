# Kernel approximation for grey images: a linear SVM on the Nyström map of a Gaussian kernel.
# Of a colour image it reads green, in which a retina's vessels stand out most.
operator:
  method: window
  window: 11x11
  extractor:
    kind: nystrom
    extractor: {kind: aperture, k: 20, mul: 0.5, channel: green}
    n_components: 400
    kernel: gaussian
    gamma: 0.003
  classifier: {kind: sklearn, estimator: LinearSVC, parameters: {C: 10}, most_rows: 20000}
