"""From a model's page, through a compress job, to the compressed model."""

import pytest
from playwright.sync_api import expect

from justright.compression import ratio_text, size_text
from tests.browser.modelling import add_customers, drawn, traces, train
from tests.browser.reading import job_id_of


@pytest.fixture(scope="module")
def original(embedded_service):
    return train(embedded_service, add_customers(embedded_service, seed=71))


def start(page):
    page.get_by_role("button", name="Start compressing").click()


def test_a_model_is_compressed_from_its_page(page, site, original):
    page.goto(f"/models/{original['id']}")
    page.get_by_text("Effort, seed and device").click()
    page.get_by_label("Effort").fill("0.01")
    start(page)
    job = site.wait_for_job(job_id_of(page), "succeeded")
    result = job["result"]
    size, steps = result["bytes"], result["stages"]

    expect(page.get_by_text(result["summary"])).to_be_visible()
    table = page.get_by_role("region", name="Size after each step")
    expect(table.get_by_role("rowheader")).to_have_text([step["label"] for step in steps])
    last = [f"{size:,}", ratio_text(result["ratio"]), f"{steps[-1]['val_error']:.2%}"]
    expect(table.get_by_role("row").last.get_by_role("cell")).to_have_text(last)
    plot = drawn(page, "frontier")
    assert {trace["name"]: trace["x"] for trace in traces(plot)} == {
        "Frontier": [file["bytes"] for file in result["frontier"]],
        "Original": [4 * original["parameters"]],
        "Delivered": [size],
    }
    assert plot.evaluate("(plot) => plot.layout.shapes[0].y0") == result["limit"]
    with page.expect_download() as saving:
        page.get_by_role("link", name="Download the compressed file").click()
    assert saving.value.path().stat().st_size == size

    page.get_by_role("link", name="Open the model").click()
    file = page.get_by_role("region", name="Compressed file")
    expect(file.locator(".value").first).to_have_text(size_text(size))
    link = file.get_by_role("link", name="the original model")
    expect(link).to_have_attribute("href", f"/models/{original['id']}")
    expect(page.get_by_role("button", name="Start compressing")).to_have_count(0)
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("Verified. With 95%")).to_be_visible()

    page.goto("/models")
    expect(page.locator(f'[data-model="{job["model_id"]}"]')).to_contain_text(size_text(size))
    page.goto("/")
    expect(page.locator(f'[data-job="{job["id"]}"]')).to_contain_text(size_text(size))


def test_the_form_sends_only_the_chosen_goal_in_the_units_of_the_api(sign_in, site, original):
    page = sign_in(site, refusals=True)
    page.goto(f"/models/{original['id']}")
    page.get_by_text("Effort, seed and device").click()
    page.get_by_label("Effort").fill("1000")  # so that no job starts

    def goal_sent():
        with page.expect_response("**/api/v1/jobs") as answer:
            start(page)
        expect(page.locator("#compress [data-problem]")).to_contain_text("effort")
        sent = answer.value.request.post_data_json
        return sent.get("allowed_loss"), sent.get("max_bytes")

    assert goal_sent() == (None, None)
    page.get_by_label("Allow a loss").check()
    page.get_by_label("Allowed loss, in points").fill("1.5")
    assert goal_sent() == (0.015, None)
    page.get_by_label("Fit a size").check()
    page.get_by_label("Largest size").fill("2.5")
    assert goal_sent() == (None, 2500)
