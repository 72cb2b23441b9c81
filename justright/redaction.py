"""Take secrets out of text that a library wrote, before it is logged, stored or printed.

Not for answers that quote a request: whoever saw a guess vanish would know that it was right.
"""

import os
import re
from urllib.parse import unquote

from justright.settings import Settings

_HIDDEN = "***"
# The first group of each is what stays, and the second is the secret.
_URL_PASSWORD = re.compile(r"(://[^\s/:]{0,256}:)(\S{1,256})(?=@)")
# Advice such as TOKEN=$(justright token) holds none.
_NAMED = re.compile(
    r"((?:[?&]code|token|password|secret|signature|credential|_key)=)(?!\$\()([^\s&'\"]+)",
    re.IGNORECASE,
)
_SHAPES = [
    re.compile(r"()(jr_[0-9a-f]{16,})"),
    re.compile(r"(Bearer )([^\s'\"]+)", re.IGNORECASE),
    _NAMED,
    _URL_PASSWORD,
]
_SECRET_VARIABLES = ("PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "HF_TOKEN")
# Hiding every "a" would spoil the text and give the password away.
_SHORTEST_SECRET = 6


def hide_secrets(text: str, settings: Settings) -> str:
    for secret in _secrets_of(settings):
        text = text.replace(secret, _HIDDEN)
    for shape in _SHAPES:
        text = shape.sub(rf"\1{_HIDDEN}", text)
    return text


def _secrets_of(settings: Settings) -> list[str]:
    """Those that this process was given, which can have any shape. The longest come first."""
    secrets = {os.environ.get(name, "") for name in _SECRET_VARIABLES}
    secrets.add(settings.token.get_secret_value() if settings.token else "")
    urls = f"{settings.database_url} {settings.broker_url} {settings.storage_url} {settings.url}"
    for _, password in (*_URL_PASSWORD.findall(urls), *_NAMED.findall(urls)):
        # A parser that trips over one of these characters quotes the piece before or after it.
        secrets |= {password, unquote(password), *re.split(r"[/?#@:\[\]]", password)}
    return sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len)[::-1]
