"""Each lesson is one click, and can be changed and run again."""

from playwright.sync_api import expect

from justright.spec.lessons import describe_lessons
from tests.browser.reading import job_id_of


def expect_page_to_show_the_result(page, site):
    job = site.wait_for_job(job_id_of(page))
    expect(page.get_by_text(job["result"]["summary"])).to_be_visible()
    expect(page.locator(".gtitle")).to_have_text([p["title"] for p in job["result"]["panels"]])
    return job


def test_every_lesson_runs_in_one_click_and_draws_its_panels(page, site):
    for lesson in describe_lessons():
        page.get_by_role("link", name="Lessons", exact=True).click()
        page.get_by_role("button", name=f"Run {lesson.title}").click()

        job = expect_page_to_show_the_result(page, site)
        assert job["spec"]["lesson"]["type"] == lesson.name
        expect(page.get_by_role("textbox")).to_have_count(len(lesson.parameters) + 1)  # The seed.


def test_a_lesson_runs_again_from_its_own_page_with_changed_parameters(sign_in, site):
    page = sign_in(site, refusals=True)
    page.goto("/lessons")
    card = page.get_by_role("form", name="Goldilocks fit")
    card.get_by_text("Parameters").click()
    card.get_by_label("Rows").fill("30")
    card.get_by_role("button", name="Run").click()
    first = expect_page_to_show_the_result(page, site)

    page.get_by_label("Noise").fill("99")
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_label("Noise")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Noise").fill("0.5")
    page.get_by_role("button", name="Run again").click()
    page.wait_for_url(lambda url: first["id"] not in url)

    lesson = expect_page_to_show_the_result(page, site)["spec"]["lesson"]
    assert (lesson["rows"], lesson["noise"]) == (30, 0.5)
    page.goto("/")
    expect(page.get_by_role("row").nth(1)).to_contain_text("Goldilocks fit")
