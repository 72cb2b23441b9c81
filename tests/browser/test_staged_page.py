"""The page of a job that trains one stage after another."""

import pytest
from playwright.sync_api import expect

from justright.app.pages.job_pages import MOST_EVENTS_REPLAYED
from justright.spec.certify import CertifyJob
from tests.browser.reading import chart
from tests.browser.staging import ScriptedJob
from tests.support.waiting import wait_until

GAP = [None, None]
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def job(site):
    with ScriptedJob(site, CertifyJob(dataset_id=site.sample())) as scripted:
        yield scripted


def validation_losses(page):
    script = """(plot) => {
        const trace = plot.data?.find(({meta}) => meta.column === "val_loss");
        return trace?.x.map((x, index) => [x, trace.y[index]]) ?? [];
    }"""
    return chart(page, "loss").evaluate(script)


def expect_losses(page, points):
    wait_until(lambda: validation_losses(page) == points, f"the points {points}")


def stages(page):
    return page.get_by_role("region", name="Stages").get_by_role("link")


def test_stages_follow_one_another_on_one_axis_live_and_after_a_reload(page, job):
    page.goto(f"/jobs/{job.id}")
    expect(page.get_by_text("Preparing the first stage")).to_be_visible()
    job.stage({"Teach": [9, 8]})
    expect_losses(page, [[1, 9], [2, 8]])
    expect(page.get_by_role("heading", name="Exact zeros")).to_be_hidden()

    job.stage({"Narrow": [7], "Wide": [6, 5]})
    job.stage({"Prune": [4, 3]}, ends=False, zero_share=0.9)

    pack = [GAP, [3, 7], GAP, GAP, [3, 6], [4, 5], GAP]
    for look in (lambda: None, page.reload):
        look()
        expect_losses(page, [[1, 9], [2, 8], *pack, [5, 4], [6, 3]])
        expect(page.get_by_text("Stage 3: Prune · epoch 2")).to_be_visible()
        expect(stages(page)).to_have_text(["1. Teach", "2. Narrow", "2. Wide", "3. Prune"])
        marks = chart(page, "loss").locator(".annotation-text")
        expect(marks).to_have_text(["1. Teach", "2. Narrow · Wide", "3. Prune"])
        expect(page.get_by_role("heading", name="Exact zeros")).to_be_visible()


def test_a_job_that_started_again_while_the_stream_was_closed_shows_only_its_new_stages(page, job):
    job.stage({"Before": [9, 8, 7]})
    page.goto(f"/jobs/{job.id}")
    expect_losses(page, [[1, 9], [2, 8], [3, 7]])

    page.evaluate(SET_HIDDEN, True)
    job.start_again()
    job.stage({"After": [2, 1]})
    page.evaluate(SET_HIDDEN, False)

    expect_losses(page, [[1, 2], [2, 1]])
    expect(stages(page)).to_have_text(["1. After"])


def test_a_long_job_is_outlined_and_keeps_its_spike(page, job):
    job.stage({"Long": [1] * 777 + [50] + [1] * MOST_EVENTS_REPLAYED})
    page.goto(f"/jobs/{job.id}")
    job.stage({"Short": [3]})

    wanted = [[778, 50], [779 + MOST_EVENTS_REPLAYED, 3]]
    wait_until(lambda: all(each in validation_losses(page) for each in wanted), "both stages")


def test_a_stage_offers_nothing_that_needs_a_network_of_its_own(page, site, job):
    [run_id] = job.stage({"Prune to 5%": [2, 1]}, train_loss=0.5)
    page.goto(f"/runs/{run_id}")

    expect(chart(page, "loss").get_by_text("kept")).to_be_visible()
    expect(page.get_by_text("Prune to 5% · predicts")).to_be_visible()
    expect(page.locator("main").get_by_role("link", name="New job")).to_have_count(0)
    expect(page.get_by_role("link", name="Download weights")).to_have_count(0)
    expect(page.get_by_role("heading", name="Diagnosis")).to_have_count(0)
    expect(page.get_by_text("Patience")).to_have_count(0)
    assert site.http.get(f"/runs/{run_id}").json()["diagnosis"] is None

    job.start_again()
    page.wait_for_url(f"/jobs/{job.id}")
