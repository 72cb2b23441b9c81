"""A model's page from top to bottom, its test score, and what the dataset's page keeps of it."""

import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

from justright.charts.models import confusion_figure
from justright.charts.theme import DARK
from justright.models import Confusion
from tests.browser.modelling import (
    AWKWARD,
    add_customers,
    add_table,
    drawn,
    reveal,
    reveals,
    traces,
    train,
)
from tests.browser.uploading import confirm_upload, pick_file, table


def test_the_list_leads_to_a_model_its_calibration_and_its_job(page, site):
    model = train(site, add_customers(site, seed=1))
    before, after = (model["calibration"][stage] for stage in ("before", "after"))
    page.goto("/models")

    page.locator(f'[data-model="{model["id"]}"] a').click()

    assert [trace["y"] for trace in traces(drawn(page, "calibration"))] == [
        [each["share_right"] for each in stage["bins"]] for stage in (before, after)
    ]
    expect(page.locator("tr", has_text="Overconfidence gap").locator("td")).to_have_text(
        [f"{stage['overconfidence_gap']:+.1%}" for stage in (before, after)]
    )
    expect(page.locator("main")).not_to_contain_text("accuracy", ignore_case=True)
    job_link = page.get_by_role("link", name="a train job")
    expect(job_link).to_have_attribute("href", f"/jobs/{model['job_id']}")


def test_only_the_button_reveals_and_looking_again_is_no_new_reveal(page, site):
    model = train(site, add_customers(site, seed=2))
    page.goto(f"/models/{model['id']}")
    drawn(page, "calibration")
    assert reveals(site, model) == []

    score = reveal(page, site, model)

    low, high = score["error_interval"]
    expect(page.locator("#test")).to_contain_text(f"95% interval: {low:.1%} to {high:.1%}")
    matrix = drawn(page, "confusion")
    counts = [count for row in score["confusion"]["counts"] for count in row]
    expect(matrix.locator(".heatmap-label")).to_have_text([str(n or "·") for n in counts])
    expect(matrix.locator(".ytick").filter(has_text="<img src")).to_have_count(1)
    page.reload()
    expect(page.locator("#test .value").nth(1)).to_have_text(f"{score['error']:.1%}")
    expect(page.locator("#test")).not_to_contain_text("compare")
    assert len(reveals(site, model)) == 1


def test_an_ensemble_shows_its_members_and_a_second_reveal_is_called_a_comparison(page, site):
    dataset_id = add_customers(site, seed=3)
    first, second = (train(site, dataset_id, seed=seed) for seed in (0, 1))
    site.http.post(f"/models/{first['id']}/test").raise_for_status()
    run_ids = [each["members"][0]["run_id"] for each in (first, second)]
    both = site.http.post("/models", json={"run_ids": run_ids, "weights": [1, 3]}).json()
    page.goto(f"/models/{both['id']}")

    losses = [both["ensemble"][key] for key in ("loss", "members_mean_loss", "best_member_loss")]
    expect(page.locator("#ensemble .value")).to_have_text([f"{loss:#.4g}" for loss in losses])
    expect(page.locator("#ensemble tbody tr")).to_contain_text(["75.0%", "25.0%"])
    expect(page.locator("#test")).to_contain_text("already has 1 reveal")
    reveal(page, site, both)
    expect(page.locator("#test .warning")).to_contain_text("used to compare 2 models")

    page.get_by_role("link", name="2 reveals").click()

    expect(page.locator("#reveals tbody tr")).to_contain_text([first["id"], both["id"]])
    expect(page.locator("#reveals .warning")).to_contain_text("used to compare 2 models")
    for name, kind in [("Train", ""), ("Run a study", "kind=study&"), ("Auto", "kind=auto&")]:
        link = page.get_by_role("link", name=name, exact=True)
        expect(link).to_have_attribute("href", f"/jobs/new?{kind}dataset={dataset_id}")


def test_a_dataset_without_test_rows_offers_no_reveal(page, site):
    model = train(site, add_customers(site, seed=4, splits=("train", "validation")))

    page.goto(f"/models/{model['id']}")

    expect(page.locator("#test")).to_contain_text("has no test rows")
    expect(page.locator("#test button")).to_have_count(0)


def test_each_target_has_an_interval_and_residuals_and_they_fit_a_phone(sign_in, site):
    text = table("a,b,heat,<b>cold", lambda score: f"{score},{score**3}")
    model = train(site, add_table(site, text, target=["heat", "<b>cold"]))
    page = sign_in(site, viewport={"width": 360, "height": 740}, color_scheme="dark")
    page.goto(f"/models/{model['id']}")
    expect(page.locator("#calibration")).to_contain_text("Approximate 90% interval")
    expect(page.locator("#calibration tbody th")).to_have_text(["heat", "<b>cold"])

    score = reveal(page, site, model)

    plot = drawn(page, "residuals", place=1)
    assert traces(plot)[0]["y"] == score["targets"][1]["residuals"]
    expect(plot.locator(".xtitle")).to_have_text("Predicted <b>cold")
    assert plot.evaluate("(plot) => plot.layout.paper_bgcolor") == DARK.surface
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0


@pytest.mark.parametrize(("classes", "cells"), [(3, 9), (300, 301)])
def test_a_confusion_matrix_keeps_similar_names_apart_and_omits_empty_cells(classes, cells):
    names = [f"{AWKWARD} {place} {AWKWARD}" for place in range(classes)]
    counts = [[5 * (true == guess) for guess in range(classes)] for true in range(classes)]
    counts[0][2] = 1

    (matrix,) = go.Figure(confusion_figure(Confusion(classes=names, counts=counts), DARK)).data

    assert (len(set(matrix.y)), len(matrix.z)) == (classes, cells)
    assert sum(shade < 0 for shade in matrix.z) == 1
    assert not any("<img" in text for text in (*matrix.x, *matrix.hovertext))


def test_the_upload_form_can_keep_a_column_that_would_be_ignored(page, site):
    rows = [f"{row},{row + 1},{row % 7},{row % 2}" for row in range(60)]
    pick_file(page, "days.csv", "\n".join(["id,<b>day,x,y", *rows]))
    choices = page.get_by_role("group", name="Keep columns").locator("label:visible")
    expect(choices).to_have_text(["id", "<b>day"])
    page.get_by_label("Target").select_option("id")
    expect(choices).to_have_text(["<b>day"])
    page.get_by_label("Target").select_option("y")

    page.get_by_label("<b>day", exact=True).check()

    columns = site.http.get(f"/datasets/{confirm_upload(page)}").json()["columns"]
    assert [column["kind"] for column in columns[:2]] == ["ignored", "number"]
