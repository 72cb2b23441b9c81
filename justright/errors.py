"""Errors whose message is written for the user: the thing, the cause and the way out."""


class JustrightError(Exception):
    """The base of every error that is safe to show as it is."""


class InvalidInput(JustrightError):
    """A file or a request that cannot be used as it is."""


class TooLarge(InvalidInput):
    """An upload past a stated limit."""


class NotFound(JustrightError):
    """No dataset, job or run has this id."""


class Conflict(JustrightError):
    """The request clashes with something that is already stored."""


class JobFailed(JustrightError):
    """A job cannot deliver a result, and trying it again would not help."""


class Cancelled(Exception):
    """Work was told to stop before it had a result. Nobody is shown this."""
