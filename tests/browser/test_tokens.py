import pytest
from playwright.sync_api import expect

from justright.spec.jobs import LessonJob
from tests.browser.staging import ScriptedJob


@pytest.fixture
def idle_job(site):
    with ScriptedJob(site, LessonJob(lesson="goldilocks")) as job:
        yield job.id


def make(page, name, access):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Access").select_option(access)
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("row", name=name)).to_contain_text(access.lower())
    return page.locator("code.secret").text_content()


def test_revoking_a_token_signs_its_open_page_out(page, sign_in, site, idle_job):
    page.get_by_role("link", name="Tokens").click()
    secret = make(page, "Ada's laptop", "Read-only")
    ada = sign_in(site, refusals=True, token=secret)
    ada.goto(f"/jobs/{idle_job}")
    expect(ada.locator('[data-part="state"]')).to_have_text("running")
    expect(ada.get_by_role("button", name="Cancel")).to_be_hidden()

    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Revoke Ada's laptop").click()

    expect(page.get_by_role("row", name="Ada's laptop")).to_contain_text("revoked")
    expect(ada.get_by_text("signed out")).to_be_visible()
    page.reload()
    assert secret not in page.content()
