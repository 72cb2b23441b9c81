"""Every page, with markup in every name, as its owner and as a read-only visitor see it."""

import csv
import io
import random
import re
import zipfile
from html import escape

import pytest
from fastapi.routing import iter_route_contexts
from PIL import Image
from playwright.sync_api import expect

from justright.app.main import create_app
from tests.browser.modelling import drawn, give_file
from tests.browser.uploading import quoted
from tests.data.files import workbook, zipped
from tests.service.helpers import bearer
from tests.support.service import settings_from

# Markup for a page, a script, a Plotly label, a hover template, LaTeX, a template and a sheet.
NAME = """=<s>%{x}$a$<a href="x">{{7*7}}'&lt;<img src=x onerror=alert(1)>"""
COLUMN, CLASS, TARGET = (f"{NAME}</script>{word}" for word in ("column", "class", "target"))
TINY = {"network": {"hidden": [4]}, "training": {"max_epochs": 2}}
INJECTED = "s, img[src=x], a[href=x], [onerror], .plot a, .plot [style*=line-through]"
HARMLESS = re.compile(r"Sign out|Predict|Verify|Copy|Reset zoom|Blank all|Start again")


def table():
    numbers = random.Random(0)
    lines = [",".join(map(quoted, [COLUMN, f"{COLUMN} 2", f"{COLUMN} leak", TARGET]))]
    for _ in range(120):
        size = numbers.gauss(0, 1)
        kind, label = numbers.choice([NAME, "plain"]), CLASS if size > 0 else f"{CLASS} 2"
        lines.append(",".join([str(numbers.random()), quoted(kind), str(size), quoted(label)]))
    return "\n".join(lines)


def sheets():
    """A workbook whose two sheets have such names."""
    rows = [["x", "y"], *([number * 7 % 41, "ab"[number % 2]] for number in range(40))]
    with zipfile.ZipFile(io.BytesIO(workbook(rows, rows))) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace('name="', f'name="{escape(NAME)}')
    return zipped(parts)


def images():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for number in range(30):
            with archive.open(f"{(NAME, 'other')[number % 2]}/{NAME}{number}.png", "w") as file:
                Image.new("L", (8, 8), 8 * number).save(file, "png")
    return content.getvalue()


@pytest.fixture(scope="module")
def paths(embedded_service):
    """A page of each kind."""
    site = embedded_service

    def post(path, **options):
        response = site.http.post(path, **options)
        assert response.is_success, response.text
        return response.json()

    def dataset(content, **options):
        return post("/datasets", files={"file": (NAME, content)}, data=options)["id"]

    def job(**spec):
        return site.wait_for_job(post("/jobs", json=spec, headers=own)["id"], "succeeded")

    own = bearer(post("/tokens", json={"name": NAME})["secret"])
    classes, numbers = dataset(table(), target=TARGET), dataset(table(), target=COLUMN)
    jobs = [
        job(dataset_id=classes, **TINY),
        job(dataset_id=numbers, **TINY),
        job(dataset_id=numbers, kind="study", vary={"l2.strength": [0, 1]}, seeds=2, **TINY),
        job(dataset_id=classes, kind="certify", method="hold_out", **TINY),
    ]
    jobs.append(job(kind="compress", model_id=jobs[0]["model_id"], effort=0.01))
    for each in jobs[:2]:
        post(f"/models/{each['model_id']}/test", headers=own)
    unfinished = [
        post("/jobs", json=spec, headers=own)["id"]
        for spec in (
            {"kind": "auto", "dataset_id": numbers},
            {"kind": "lesson", "lesson": "goldilocks"},
        )
    ]
    for job_id in unfinished:
        post(f"/jobs/{job_id}/cancel")
    return [
        *(f"/models/{jobs[place]['model_id']}" for place in (0, 1, 3, 4)),
        *(f"/jobs/{each}" for each in (*(each["id"] for each in jobs), *unfinished)),
        *(
            f"/datasets/{each}"
            for each in (classes, dataset(images()), dataset(sheets(), target="y"))
        ),
        f"/runs/{jobs[2]['runs'][0]['id']}",
        *("/", "/datasets", "/models", "/workers", "/lessons", "/methods", "/methods/l2"),
        *("/tokens", f"/jobs/new?dataset={classes}"),
    ]


def test_no_page_is_left_out(paths, embedded_env):
    app = create_app(settings_from(embedded_env))
    not_pages = re.compile("/(api|static|sign-|openapi|healthz|livez|metrics)")
    for route in iter_route_contexts(app.routes):
        seen = any(route.path_regex.match(path.partition("?")[0]) for path in paths)
        assert seen or not_pages.match(route.path), route.path


def test_names_stay_text_in_pages(page, paths):
    for path in paths:
        assert page.goto(path).ok, path
        assert page.locator(INJECTED).count() == 0, path
        if not path.startswith(("/workers", "/lessons", "/methods")):
            assert NAME[:8] in page.locator("main").text_content(), path


def test_names_stay_text_in_charts_and_files(page, paths):
    classifier, regressor, _, _, _, regression, *_ = paths
    page.goto(regression)
    page.locator(".plot").first.scroll_into_view_if_needed()
    expect(page.locator(".plot .ytitle").first).to_contain_text(f"RMSE of {NAME[:20]}")
    page.goto(regressor)
    expect(drawn(page, "residuals").locator(".xtitle")).to_have_text(f"Predicted {COLUMN}")

    page.goto(classifier)
    matrix = drawn(page, "confusion")
    matrix.evaluate("(plot) => Plotly.Fx.hover(plot, { xval: 0, yval: 0 })")
    expect(matrix.locator(".hovertext")).to_contain_text(f"True: {CLASS}")
    give_file(page, NAME, table().encode())
    with page.expect_download() as saving:
        page.locator("#predict a[download]").click()
    assert page.locator(INJECTED).count() == 0
    cells = {
        cell for row in csv.reader(saving.value.path().read_text().splitlines()) for cell in row
    }
    assert {cell[0] for cell in cells if "<s>" in cell} == {"'", "p"}  # labels and "probability_"

    page.goto("/datasets")
    file = {"name": NAME, "mimeType": "text/csv", "buffer": table().encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_label("Target").first).to_contain_text(TARGET)
    assert page.locator(INJECTED).count() == 0


def test_read_only_visitor_is_offered_nothing_that_would_be_refused(sign_in, site, paths):
    made = site.http.post("/tokens", json={"name": NAME, "read_only": True}).json()
    page = sign_in(site, token=made["secret"])
    for path in paths[:-2]:
        assert page.goto(path).ok, path
        # A legend's buttons have labels of their own, and only hide a curve.
        offered = page.locator(
            "button:enabled:not([aria-label]), a[href^='/jobs/new'], a[href='/tokens']"
        )
        labels = [text.strip() for text in offered.filter(visible=True).all_text_contents()]
        assert [label for label in labels if not HARMLESS.match(label)] == [], path
    page.goto(paths[0])
    with page.expect_response("**/predict*") as answer:
        page.get_by_role("button", name="Predict").click()
    assert answer.value.ok
