"""The cards are pages, and the form leads to them."""

import re

from playwright.sync_api import expect

from justright.app.pages.cards import card_titles
from justright.spec.jobs import TrainJob


def test_the_index_leads_to_a_card_and_cards_lead_to_each_other(page):
    page.get_by_role("link", name="Methods").click()
    card = page.get_by_role("article")
    card.get_by_role("link", name="L2", exact=True).click()
    expect(card.get_by_role("columnheader", name="Default")).to_be_visible()

    card.get_by_role("link", name="weight decay").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Weight decay")


def test_every_link_in_every_card_leads_to_a_card(site):
    addresses = {"/methods", *card_titles()}
    for address in addresses:
        markup = site.http.get(site.url + address).raise_for_status().text
        article = markup.partition("<article")[2].partition("</article>")[0]
        assert set(re.findall(r'href="([^"]*)"', article)) <= addresses
    assert site.http.get(f"{site.url}/methods/__init__").status_code == 404


def test_the_form_links_each_method_to_its_card_and_keeps_what_was_typed(page, site):
    page.goto(f"/jobs/new?dataset={site.sample()}")
    script = """(links) => links.map((link) => [
        (link.closest("section > header")?.nextElementSibling ?? link.closest("[data-key]"))
            .dataset.key,
        link.pathname.replace("/methods/", ""),
    ])"""
    listed = TrainJob.model_json_schema()["properties"]["regularizers"]["items"]
    named = [*listed["discriminator"]["mapping"], "batch_scaling", "early_stopping"]
    assert dict(page.locator(".card-link").evaluate_all(script)) == {
        **{name: name for name in named},
        **dict.fromkeys(["schedule", "warmup_epochs", "clip_norm"], "schedules"),
    }

    page.get_by_label("Hidden layers").fill("7")
    with page.context.expect_page() as opened:
        page.get_by_role("group", name="Dropout").get_by_role("link").click()

    expect(opened.value.get_by_role("heading", level=1)).to_have_text("Dropout")
    expect(page.get_by_label("Hidden layers")).to_have_value("7")
    expect(page.get_by_role("checkbox", name="Dropout")).not_to_be_checked()
