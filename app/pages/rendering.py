"""Templates into responses."""

from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from justright.app.pages.assets import FRONTEND, modules, static_url
from justright.app.pages.cards import card_url
from justright.compression import ratio_text, size_text


def _figure(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


templates = Environment(
    loader=FileSystemLoader(FRONTEND / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(static_url=static_url, modules=modules, card_url=card_url)
templates.filters.update(thousands="{:,}".format, figure=_figure, size=size_text, times=ratio_text)


def render(
    request: Request, template: str, context: dict[str, Any], status_code: int = 200
) -> Response:
    caller = getattr(request.state, "caller", None)
    page = templates.get_template(template).render(context, path=request.url.path, visitor=caller)
    # Pages show the state of the moment, so Back must not bring up an old copy.
    return HTMLResponse(page, status_code, headers={"Cache-Control": "no-store"})
