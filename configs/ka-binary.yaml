# Kernel approximation for binary images: a linear SVM on the Nyström map of a cubic kernel.
operator:
  method: window
  window: 9x7
  extractor:
    kind: nystrom
    extractor: raw
    n_components: 1000
    kernel: poly
    degree: 3
  classifier: {kind: sklearn, estimator: LinearSVC, most_rows: 20000}
