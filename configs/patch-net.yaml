# A classifier of 65x65 grey patches, applied to whole images in one pass.
operator:
  method: network
  design: {kind: patch, sizes: [6, 5, 4, 2], maps: 48, hidden: 100, form: one-pass}
  channel: grey
  training: {batch: 2, crop: 48, rate: 0.003} # a crop holds 48x48 patches; with crop 1, each is drawn alone
