"""Lists of images: the Imageset, its file, and pairing or splitting files into one."""
