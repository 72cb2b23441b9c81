"""A run's diagnosis on its page, and the job that it suggests."""

from playwright.sync_api import expect

from tests.browser.reading import job_id_of


def test_the_diagnosis_follows_a_run_while_it_trains(page, endless_job):
    page.goto(f"/jobs/{endless_job}")
    evidence = page.locator('[data-part="evidence"]')
    expect(evidence).to_contain_text("loss")

    expect(evidence).not_to_have_text(evidence.inner_text())


def test_the_button_submits_the_suggested_job(page, site):
    job = site.wait_for_job(site.submit(site.sample("wine"), training={"max_epochs": 4}))
    diagnosis = job["runs"][0]["diagnosis"]
    page.goto(f"/jobs/{job['id']}")
    expect(page.locator('[data-part="fit"]')).to_have_text("still improving")
    expect(page.get_by_label("Diagnosis")).to_contain_text(diagnosis["summary"])
    model = page.get_by_role("link", name="Open the model")
    expect(model).to_have_attribute("href", f"/models/{job['model_id']}")

    with page.expect_navigation():
        page.get_by_role("button", name=diagnosis["advice"]).click()

    assert site.wait_for_job(job_id_of(page))["spec"] == diagnosis["next_job"]
