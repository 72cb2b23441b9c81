"""Static files: compressed once, and cached for good under addresses that change with them."""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response

from justright import frontend
from justright.errors import NotFound

router = APIRouter(include_in_schema=False)

FRONTEND = Path(frontend.__file__).parent
PLOTLY = "plotly.min.js"
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass
class Asset:
    path: Path
    version: str

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.path.read_bytes(), compresslevel=6)


@cache
def catalogue() -> dict[str, Asset]:
    """Every file that is served, by name. No other path is ever opened."""
    folder = FRONTEND / "static"
    paths = sorted(path for path in folder.rglob("*") if path.suffix in MEDIA_TYPES)
    # One version for them all, so that a module's relative imports are versioned too.
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
    own = {path.relative_to(folder).as_posix(): Asset(path, digest) for path in paths}
    return {**own, PLOTLY: _plotly()}


def _plotly() -> Asset:
    # Found without importing the package, which would slow the server's start.
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("The pages need plotly. Run: pip install plotly")
    return Asset(Path(package.origin).parent / "package_data" / PLOTLY, version("plotly"))


def static_url(name: str) -> str:
    return f"/static/{catalogue()[name].version}/{name}"


def modules() -> list[str]:
    """Pages name them all at once, which spares a round trip for each level of imports."""
    return [name for name in catalogue() if name.startswith("js/")]


@router.get("/static/{version}/{name:path}")
def static_file(version: str, name: str, request: Request) -> Response:
    asset = catalogue().get(name)
    if asset is None:
        raise NotFound(f"There is no static file '{name}'.")
    # A page left open across an upgrade still gets the file, but may not keep it.
    current = version == asset.version
    headers = {
        "Cache-Control": "public, max-age=31536000, immutable" if current else "no-store",
        "Vary": "Accept-Encoding",
    }
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
        content = asset.compressed
    else:
        content = asset.path.read_bytes()
    return Response(content, headers=headers, media_type=MEDIA_TYPES[asset.path.suffix])
