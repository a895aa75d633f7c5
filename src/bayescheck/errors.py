"""The exception that distinguishes the user's errors from bugs in bayescheck."""


class InputError(ValueError):
    """An argument, file, model or claim is invalid. The message names the cause."""
