"""Refuse a broker URL that can never work. A broker that is only down is waited for."""

from contextlib import suppress

from justright.errors import InvalidInput
from justright.settings import Settings


def check_broker_url(settings: Settings) -> None:
    if settings.broker_url is None:
        return
    from kombu import Connection

    # kombu's own errors quote the part that they could not read, which is often the password.
    with suppress(ImportError, KeyError, ValueError):
        if "://" in settings.broker_url:
            Connection(settings.broker_url).get_transport_cls()
            return
    raise InvalidInput(
        "JUSTRIGHT_BROKER_URL must look like redis://:password@host:6379/0, with any / ? or # in "
        "the password written as %2F %3F or %23. Leave it unset to queue in the data folder."
    )
