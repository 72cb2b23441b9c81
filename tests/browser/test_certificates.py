"""From the form to a verified certificate."""

import json

from playwright.sync_api import expect

from tests.browser.reading import job_id_of


def test_the_form_leads_to_a_certificate_that_verifies(page, site):
    page.goto(f"/datasets/{site.sample('breast_cancer')}")
    page.get_by_role("link", name="Certify").click()
    page.get_by_label("Confidence").fill("0.99")
    page.get_by_role("button", name="Certify").click()
    job = site.wait_for_job(job_id_of(page))

    assert [job["spec"][part] for part in ("network", "training", "regularizers")] == [None] * 3
    card = page.get_by_role("region", name="Certificate")
    expect(page.get_by_text(job["result"]["statement"])).to_be_visible()
    for words in ("δ = 0.01", "kl form", "lecture's form", "Complexity term", "random"):
        expect(card).to_contain_text(words)
    expect(page.get_by_role("region", name="Methods")).to_contain_text("PAC-Bayes")
    with page.expect_download() as download:
        card.get_by_role("link", name="Download the certificate").click()
    assert json.loads(download.value.path().read_bytes())["bound"] == job["result"]["bound"]

    card.get_by_role("link", name="Verify it").click()
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("Verified. With 99%")).to_be_visible()
    expect(page.get_by_role("list", name="Checks").get_by_role("listitem")).to_have_count(6)


def test_a_bound_that_is_no_better_than_guessing_is_marked(page, site):
    spec = {"kind": "certify", "method": "shrinkage", "training": {"max_epochs": 1}}
    job = site.wait_for_job(site.submit(site.sample("diabetes"), **spec))

    page.goto(f"/models/{job['model_id']}")

    expect(page.get_by_role("heading", name="Bound on the error vacuous")).to_be_visible()
    expect(page.get_by_text("mean absolute error, clipped at")).to_be_visible()
    expect(page.get_by_text("draws its weights anew for each prediction")).to_be_visible()


def test_the_form_takes_a_network_and_regularizers_of_ones_own(page, site):
    page.goto(f"/jobs/new?dataset={site.sample('wine')}")
    page.get_by_role("radio", name="Certify").check()
    bound = page.locator('section[data-kinds="certify"]')
    bound.get_by_role("combobox", name="Method").select_option("hold_out")
    bound.get_by_text("Share for the bound, Clip").click()
    bound.get_by_label("Network", exact=True).select_option("linear")
    bound.get_by_role("checkbox", name="L2").check()
    page.get_by_role("button", name="Certify").click()

    spec = site.wait_for_job(job_id_of(page))["spec"]

    assert (spec["method"], spec["network"], spec["training"]) == (
        "hold_out",
        {"type": "linear"},
        None,
    )
    assert [each["type"] for each in spec["regularizers"]] == ["l2"]
