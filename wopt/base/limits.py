"""Stated limits. Input past one is refused before the work starts."""

MAX_PIXELS = 2**31  # in one page
MAX_WINDOW_POINTS = 16_384
MAX_WINDOW_SIDE = 1_025
MAX_CLASSES = 255
MAX_MODEL_BYTES = 2**31  # unpacked
MAX_TEXT_BYTES = 2**26  # an Imageset, window file or config
