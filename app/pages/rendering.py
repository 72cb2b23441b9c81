"""Templates into responses."""

from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from justright.app.pages.assets import FRONTEND, static_url

templates = Environment(
    loader=FileSystemLoader(FRONTEND / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["static_url"] = static_url
templates.filters["thousands"] = "{:,}".format


def render(
    request: Request, template: str, context: dict[str, Any], status_code: int = 200
) -> Response:
    page = templates.get_template(template).render(context, path=request.url.path)
    # Pages show the state of the moment, so Back must not bring up an old copy.
    return HTMLResponse(page, status_code, headers={"Cache-Control": "no-store"})
