"""The security headers that every answer carries."""

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Send

from justright.app.origins import host_name, is_https, is_loopback

# Plotly sets inline styles, and draws the images that it saves through blob: and data: addresses.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_ALWAYS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def security_headers(request: Request) -> dict[str, str]:
    headers = dict(_ALWAYS)
    https, local = is_https(request), is_loopback(host_name(request))
    if https or local:  # Elsewhere, browsers ignore it with an error.
        headers["Cross-Origin-Opener-Policy"] = "same-origin"
    if https and not local:  # It would hold for every other port of localhost too.
        headers["Strict-Transport-Security"] = "max-age=31536000"
    return headers


def adding_headers(request: Request, send: Send) -> Send:
    async def with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in security_headers(request).items():
                headers.setdefault(name, value)
        await send(message)

    return with_headers
