"""Everything that wopt can train, as a config's `operator`, with the kind of page that it is timed on."""


def window(extractor="raw", classifier="tree", size="7x7"):
    return {"method": "window", "window": size, "extractor": extractor, "classifier": classifier}


def network(design, **training):
    return {"method": "network", "design": design, "training": {"steps": 40, "epochs": 2} | training}


def sklearn(estimator):
    return {"kind": "sklearn", "estimator": estimator, "most_rows": 20_000}


DESCRIPTORS = "aperture", "lbp", "sobel", "hog", "moments", "fourier", "concatenation"

FEATURES = {
    "tree": ("binary", window()),
    "forest": ("binary", window(classifier="forest")),
    "boost": ("binary", window("bit-planes", "boost")),
    "isi": ("binary", window("raw-bits", "isi", "5x5")),
    "sklearn": ("binary", window(classifier=sklearn("DecisionTreeClassifier"))),
    "nystrom": ("binary", window("nystrom", sklearn("LinearSVC"))),
    "relief": ("binary", window("relief", size="11x11")),
    "information": ("binary", window("mutual-information", size="11x11")),
    "two-level": ("binary", {"method": "two-level"}),
    "nilc": ("binary", {"method": "nilc"}),
    "nilc-sweep": ("binary", {"method": "nilc", "precomputed": True, "lambda": "auto"}),
    "auto": ("binary", {"method": "auto"}),
    "grey-tree": ("grey", window()),
    "grey-nilc": ("grey", {"method": "nilc", "max_iter": 5, "lambda": 0.1}),
    "grey-auto": ("grey", {"method": "auto"}),
    "grey-fast": ("grey", {"method": "auto", "preset": "fast"}),
    "planes": ("grey", window("planes", "boost")),
    **{name: ("grey", window(name)) for name in DESCRIPTORS},
    "unet": ("grey", network({"kind": "unet"})),
    "encoder-decoder": ("grey", network({"kind": "encoder-decoder"})),
    "patch": ("grey", network({"kind": "patch"}, batch=2, crop=48)),
    "morph": ("grey", network({"kind": "morph", "layers": [{"kind": "opening", "filters": 4}]}, crop=32)),
}
