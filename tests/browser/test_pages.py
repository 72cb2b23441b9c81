"""What holds for every page, and for the files behind them."""

import httpx
import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

from justright.app.pages.assets import static_url
from justright.app.pages.paging import PAGE_SIZE
from justright.charts.curves import curve_figures
from justright.charts.theme import DARK, THEMES
from justright.charts.weights import histogram_figure
from justright.curve import Histogram
from justright.views import Dataset
from tests.browser.reading import chart
from tests.support.service import Server


def test_every_page_fits_a_phone_and_charts_follow_the_dark_scheme(sign_in, site):
    dataset_id = site.sample("diabetes")
    job_id = site.submit(dataset_id, training={"max_epochs": 3})
    page = sign_in(site, viewport={"width": 360, "height": 740}, color_scheme="dark")
    overflow = "document.documentElement.scrollWidth - innerWidth"

    lists = ["/", "/datasets", "/lessons", "/methods", "/methods/l2"]
    lists.append(f"/datasets/{site.sample('digit_images')}")
    for path in [*lists, f"/datasets/{dataset_id}", "/jobs/new", f"/jobs/{job_id}"]:
        page.goto(path)
        assert page.evaluate(overflow) <= 0, path
    expect(chart(page, "gap")).to_be_visible()
    assert page.evaluate(overflow) <= 0
    assert chart(page, "gap").evaluate("(plot) => plot.layout.paper_bgcolor") == DARK.surface


def test_the_list_of_jobs_is_paged_newest_first(sign_in, embedded_env):
    with Server(embedded_env) as server:
        dataset_id = server.sample()
        oldest, *_ = [server.submit(dataset_id) for _ in range(PAGE_SIZE + 1)]
        page = sign_in(server, refusals=True)
        expect(page.locator("[data-job]")).to_have_count(PAGE_SIZE)

        page.get_by_role("link", name="Older").click()

        expect(page.locator("[data-job]")).to_have_count(1)
        expect(page.locator("[data-job]")).to_have_attribute("data-job", oldest)
        expect(page.get_by_role("link", name="Older")).to_have_count(0)


def test_an_unknown_job_gets_a_page_that_says_so(sign_in, site):
    page = sign_in(site, refusals=True)

    assert page.goto("/jobs/nonesuch").status == 404
    expect(page.locator("main")).to_contain_text("nonesuch")


def test_plotly_is_compressed_and_kept_for_good_only_under_its_version(site):
    with httpx.Client(base_url=site.url, trust_env=False) as anonymous:
        current = anonymous.get(static_url("plotly.min.js"))
        outdated = anonymous.get("/static/0.1/plotly.min.js")
        unlisted = anonymous.get("/static/0.1/..%2F__init__.py")

    assert current.num_bytes_downloaded < len(current.content) / 2
    assert "immutable" in current.headers["cache-control"]
    assert outdated.headers["cache-control"] == "no-store"
    assert unlisted.status_code == 404


@pytest.mark.parametrize("sample", ["wine", "diabetes"])
@pytest.mark.parametrize("theme", THEMES)
def test_plotly_accepts_the_figures_in_python_too(site, sample, theme):
    dataset = Dataset(**site.http.post(f"/samples/{sample}").json())

    figures = [go.Figure(figure) for figure in curve_figures(dataset, THEMES[theme]).values()]

    assert {trace.type for figure in figures for trace in figure.data} == {"scatter"}
    calibrated = [trace for trace in figures[0].data if trace.name == "Calibrated"]
    assert bool(calibrated) == (dataset.task == "classification")


def test_the_histogram_has_a_bar_in_the_middle_of_each_bin():
    histogram = Histogram(edges=[-1, 0, 1], counts=[3, 4], zeros=9)

    (bars,) = go.Figure(histogram_figure(histogram, DARK)).data

    assert (bars.x, bars.y) == ((-0.5, 0.5), (3, 4))
