"""The one exception that users are meant to see."""


class WoptError(ValueError):
    """A mistake in the user's files or settings.

    The message names the file, what was expected, what was found and how to mend it.
    """
