"""A study's page: the verdict, the table, the curves, and the way to its runs and models."""

import re

import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

from justright.charts.studies import sweep_figures
from justright.charts.theme import DARK
from justright.findings import StudyResult
from justright.spec.labels import BASELINE_LABEL
from tests.browser.reading import chart, curve_of, expect_state, line, wait_for_epoch_past
from tests.support.waiting import wait_until

TINY = {"kind": "study", "network": {"type": "mlp", "hidden": [8]}, "seeds": 2}


@pytest.fixture(scope="module")
def study(embedded_service):
    vary = {"training.learning_rate": [0.003, 0.01, 0.02, 0.03, 1e9]}
    dataset_id = embedded_service.sample("wine")
    job_id = embedded_service.submit(dataset_id, **TINY, vary=vary, training={"max_epochs": 8})
    return embedded_service.wait_for_job(job_id, "succeeded")


def means(page):
    """The drawn means of the validation loss, by setting."""
    script = "(plot) => (plot.data ?? []).filter(({name}) => name).map(({name, y}) => [name, y])"
    return dict(chart(page, "val_loss").evaluate(script))


def row_of(page, label):
    return page.get_by_role("row").filter(has=page.get_by_label(label, exact=True))


def test_a_finished_study_reads_as_an_answer(page, study):
    result = study["result"]
    page.goto(f"/jobs/{study['id']}")

    expect(page.get_by_label("Verdict")).to_contain_text(result["summary"])
    model = page.get_by_role("link", name="Open the model")
    expect(model).to_have_attribute("href", f"/models/{study['model_id']}")
    expect(page.locator(".setting > label")).to_have_text([r["label"] for r in result["ranking"]])
    best = result["ranking"][0]
    for share in best["change"].values():
        expect(row_of(page, best["label"])).to_contain_text(f"{share:+.1%}".replace("-", "−"))
    for reference in result["references"]:
        expect(page.get_by_label("For reference")).to_contain_text(f"{reference['score']:#.4g}")
    expect(page.get_by_label("Failed and diverged runs").get_by_role("link")).to_have_count(2)
    assert "accuracy" not in page.inner_text("main").lower()

    sweep = page.get_by_role("img", name="Training learning rate")
    sweep.scroll_into_view_if_needed()
    drawn = wait_until(lambda: sweep.evaluate("(plot) => plot.data?.[0].y"), "the sweep")
    assert drawn == result["sweeps"][0]["score"]

    page.set_viewport_size({"width": 360, "height": 740})
    fits = "document.documentElement.scrollWidth <= innerWidth"
    wait_until(lambda: page.evaluate(fits), "the page to fit a phone")
    page.goto("/")
    expect(page.locator(f'[data-job="{study["id"]}"]')).to_contain_text("Study of training")


def test_curves_start_with_the_baseline_and_the_best_and_others_come_on_demand(page, site, study):
    curves = site.http.get(f"/jobs/{study['id']}/curves").json()
    stored = {curve["label"]: curve["figures"]["val_loss"]["mean"] for curve in curves}
    ranked = [row["label"] for row in study["result"]["ranking"] if not row["is_baseline"]]
    page.goto(f"/jobs/{study['id']}")

    drawn = wait_until(lambda: means(page), "the curves")
    assert drawn == {label: stored[label] for label in [BASELINE_LABEL, *ranked[:3]]}

    page.get_by_label("Show another setting").select_option(ranked[3])
    page.get_by_role("button", name=f"Hide {BASELINE_LABEL}").click()
    wait_until(lambda: set(means(page)) == set(ranked[:4]), "the chosen curves")


def test_ticked_settings_and_runs_become_a_model(page, site, study):
    first, second, *_, diverged = study["result"]["ranking"]
    page.goto(f"/jobs/{study['id']}")
    expect(page.get_by_label(diverged["label"], exact=True)).to_be_disabled()
    page.get_by_label(first["label"], exact=True).check()
    row_of(page, second["label"]).get_by_text("2 runs").click()
    row_of(page, second["label"]).get_by_label("Use seed 1").check()
    page.route("**/models/*", lambda route: route.fulfill(body=""))

    with page.expect_request("**/api/v1/models") as request:
        page.get_by_role("button", name="Make a model").click()

    assert request.value.post_data_json == {"run_ids": [*first["run_ids"], second["run_ids"][1]]}
    page.wait_for_url("**/models/*")
    assert site.http.get(f"/models/{page.url.rpartition('/')[2]}").status_code == 200


def test_a_single_run_has_its_own_curves_diagnosis_and_settings(page, site, study):
    best = study["result"]["ranking"][0]
    run = site.http.get(f"/runs/{best['run_ids'][1]}").json()
    page.goto(f"/jobs/{study['id']}")
    row_of(page, best["label"]).get_by_text("2 runs").click()
    row_of(page, best["label"]).get_by_role("link", name="Seed 1").click()

    expect(page.get_by_label("Diagnosis")).to_contain_text(run["diagnosis"]["summary"])
    wait_for_epoch_past(page, run["epoch"] - 1)
    drawn = list(line(page, "loss", "val_loss").values())
    assert drawn == curve_of(site, {"runs": [run]})["val_loss"]
    page.get_by_role("link", name="New job from these settings").click()
    rate = str(best["setting"]["training.learning_rate"])
    expect(page.get_by_label("Learning rate")).to_have_value(rate)


def test_a_running_study_grows_its_curves_and_keeps_open_rows_to_its_end(page, site):
    endless = {
        "training": {"max_epochs": 10**6, "batch_size": 1},
        "early_stopping": {"patience": 10**6},
    }
    job_id = site.submit(site.sample("wine"), **TINY, **endless, vary={"dropout.rate": [0.2]})
    last_epoch = "(plot) => plot.data?.at(-1).x.at(-1) ?? 0"
    try:
        page.goto(f"/jobs/{job_id}")
        expect(page.get_by_text("0 of 4 runs ended")).to_be_visible()
        first = wait_until(lambda: chart(page, "val_loss").evaluate(last_epoch), "a point")
        wait_until(lambda: chart(page, "val_loss").evaluate(last_epoch) > first, "a later point")
        row_of(page, "Dropout 0.2").get_by_text("0 of 2 runs").click()
        page.get_by_role("button", name="Cancel").click()

        expect_state(page, "cancelled")
        expect(row_of(page, "Dropout 0.2").get_by_text("cancelled").first).to_be_visible()
    finally:
        site.http.post(f"/jobs/{job_id}/cancel")


def test_a_capacity_curve_appears_when_its_study_ends(page, site):
    page.goto(f"/jobs/new?kind=study&dataset={site.sample('wine')}")
    page.get_by_label("What to compare").select_option(label="Capacity curve")
    page.get_by_role("textbox", name="Seeds").fill("1")
    page.get_by_text("settings that all runs start from").click()
    page.get_by_label("Epoch limit").fill("2")
    page.get_by_role("button", name="Start the study").click()

    curve = page.get_by_role("img", name="Capacity curve")
    curve.scroll_into_view_if_needed()
    expect(curve.locator(".xtitle")).to_have_text("Parameters")
    expect(curve.locator(".legendtext")).to_have_text([re.compile("validation loss"), "Train"])


def test_a_settings_label_stays_text_in_a_figure(study):
    result = StudyResult(**study["result"])
    result.sweeps[0].labels[0] = "<b>$x$"

    (figure,) = sweep_figures(result, DARK)

    assert go.Figure(figure).data[0].text[0] == "&lt;b&gt;&#36;x&#36;"
