"""One module a family of image formats. Each has `open_picture(file) -> Picture`."""
