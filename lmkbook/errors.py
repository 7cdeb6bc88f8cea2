"""The one exception that means "this input cannot be used"."""


class InputError(ValueError):
    """A file or value from the user cannot be used. The message is one line that says why."""
