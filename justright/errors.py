"""Errors whose message is written for the user: the thing, the cause and the way out."""

import errno
import os

# Postgres and the libraries written in Rust quote the system's words. SQLite has its own.
_NO_SPACE = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "disk is full")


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


class OutOfMemory(JobFailed):
    """A pack does not fit, though a smaller one may."""


class Cancelled(Exception):
    """Work was told to stop before it had a result. Nobody is shown this."""


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or one that caused it, is a write that found no room."""
    if error is None or isinstance(error, JustrightError):
        return False
    return any(words in str(error) for words in _NO_SPACE) or is_disk_full(error.__cause__)
