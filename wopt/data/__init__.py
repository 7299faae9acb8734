"""Images, labels, Imagesets and windows."""
