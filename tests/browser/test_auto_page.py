"""An auto job's page, from the button to the model."""

import re

from playwright.sync_api import expect

from tests.browser.reading import job_id_of


def test_auto_shows_its_time_its_settings_and_their_weights(page, site):
    page.goto(f"/jobs/new?kind=auto&dataset={site.sample('wine')}")
    page.get_by_label("Time budget").fill("2")
    page.get_by_role("button", name="Start Auto").click()
    job = site.wait_for_job(job_id_of(page), "succeeded")
    settings = job["result"]["settings"]

    expect(page.get_by_text(job["result"]["summary"])).to_be_visible()
    expect(page.locator('[data-part="time-used"]')).to_have_text(re.compile(r"[1-9]"))
    expect(page.locator('[data-part="budget"]')).to_have_text("Of 2.0 s")
    used = [setting for setting in settings if setting["weight"]]
    expect(page.locator("td.weight")).to_have_text([f"{each['weight']:.0%}" for each in used])
    expect(page.get_by_role("row").nth(1)).to_contain_text(used[0]["label"])
    expect(page.get_by_role("rowheader")).to_have_count(len({run["seed"] for run in job["runs"]}))
    model = page.get_by_role("link", name="Open the model")
    expect(model).to_have_attribute("href", f"/models/{job['model_id']}")

    page.goto("/")
    expect(page.locator(f'[data-job="{job["id"]}"]')).to_contain_text("loss of the ensemble")


def test_settings_are_listed_while_the_search_goes_on(page, site):
    job_id = site.submit(site.sample("wine"), kind="auto", time_budget_s=600)
    try:
        page.goto(f"/jobs/{job_id}")

        expect(page.get_by_role("rowheader").first).to_contain_text("MLP")
        expect(page.get_by_text("Trying settings")).to_be_visible()
    finally:
        site.http.post(f"/jobs/{job_id}/cancel")
        site.wait_for_job(job_id)
