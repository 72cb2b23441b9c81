"""A job's page shows what the regularizers did."""

import random

from playwright.sync_api import expect

from tests.browser.reading import chart, curve_of, line, wait_for_epoch_past
from tests.browser.uploading import HOSTILE, quoted
from tests.support.waiting import wait_until

COLUMNS = {
    "weight_norm": "norm",
    "distance_from_init": "norm",
    "zero_share": "zeros",
    "penalty": "penalty",
    "learning_rate": "rate",
}


def test_the_charts_match_the_curve_and_mark_its_phases(page, site):
    job_id = site.submit(
        site.sample(),
        training={"max_epochs": 6, "optimizer": "sgd", "learning_rate": 0.1, "momentum": 0.5},
        rows={"share": 0.5},
        regularizers=[{"type": "l2", "strength": 9.6}, {"type": "dense_sparse_dense"}],
    )
    curve = curve_of(site, site.wait_for_job(job_id))
    page.goto(f"/jobs/{job_id}")
    wait_for_epoch_past(page, 5)

    for column, name in COLUMNS.items():
        chart(page, name).scroll_into_view_if_needed()
        expect(chart(page, name).get_by_text("stopped")).to_be_visible()
        assert line(page, name, column) == dict(zip(curve["epoch"], curve[column], strict=True))
    script = """({layout}) => layout.annotations
        .filter(({name}) => name === "phase").map(({text, x}) => [text, x])"""
    for name in ("loss", "rate"):
        assert chart(page, name).evaluate(script) == [["sparse", 2.5], ["dense again", 4.5]]
    # Half of the sample's training rows are 960.
    equivalents = page.get_by_role("region", name="The same L2").locator(".value")
    expect(equivalents).to_have_text(["0.005000", "0.01000", "0.002000"])


def test_charts_are_drawn_once_in_view_and_the_histogram_comes_at_the_end(page, site, endless_job):
    page.goto(f"/jobs/{endless_job}")
    wait_for_epoch_past(page, wait_for_epoch_past(page, 0))
    assert line(page, "norm", "weight_norm") == {}

    chart(page, "norm").scroll_into_view_if_needed()
    seen = max(wait_until(lambda: line(page, "norm", "weight_norm"), "the chart"))
    wait_until(lambda: max(line(page, "norm", "weight_norm")) > seen, "the chart to grow")
    expect(chart(page, "penalty")).to_be_hidden()
    expect(page.get_by_text("The same L2")).to_have_count(0)

    site.http.post(f"/jobs/{endless_job}/cancel")
    (run,) = site.wait_for_job(endless_job)["runs"]
    histogram = page.get_by_role("img", name="Histogram")
    histogram.scroll_into_view_if_needed()
    drawn = wait_until(lambda: histogram.evaluate("(plot) => plot.data?.[0].y"), "the histogram")
    assert drawn == run["outcome"]["weight_histogram"]["counts"]


def test_a_linear_model_lists_the_columns_that_survived_l1_and_those_it_dropped(page, site):
    numbers = random.Random(0)
    rows = [[numbers.gauss(0, 1) for _ in range(3)] for _ in range(400)]
    text = "\n".join(
        [f"weak,{quoted(HOSTILE)},noise,y", *(f"{a},{b},{c},{a + 2 * b}" for a, b, c in rows)]
    )
    dataset = site.http.post("/datasets", files={"file": ("t.csv", text)}, data={"target": "y"})
    job_id = site.submit(
        dataset.json()["id"],
        network={"type": "linear"},
        training={"optimizer": "sgd", "learning_rate": 0.2, "batch_size": 400},
        regularizers=[{"type": "l1", "strength": 0.2}],
    )
    page.goto(f"/jobs/{job_id}")

    columns = page.get_by_role("region", name="Columns by weight")
    expect(columns).to_contain_text("2 of 3 survived")
    expect(columns.locator("li > :first-child")).to_have_text([HOSTILE, "weak"])
    expect(columns.locator('[data-part="dropped"]')).to_have_text("noise")
    expect(page.locator(".kept-weights figcaption")).to_contain_text("1 of 3")
