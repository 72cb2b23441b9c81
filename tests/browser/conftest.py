"""Signed-in pages that fail their test on a console error or a request to another host."""

import pytest
from playwright.sync_api import expect

from tests.support.waiting import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000 / 2)

# Chromium logs each refused request itself, and no script can stop that.
REFUSED = "Failed to load resource"


@pytest.fixture
def site(embedded_service):
    """Pages do not differ between the set-ups, so one is enough."""
    return embedded_service


@pytest.fixture
def sign_in(browser):
    """Open a page on a server. `refusals` says that the test provokes failed requests."""
    contexts, faults = [], []

    def open_page(server, refusals=False, token=None, **options):
        def on_console(message):
            if message.type == "error" and not (refusals and message.text.startswith(REFUSED)):
                faults.append(message.text)

        def on_request(request):
            if not request.url.startswith(f"{server.url}/"):
                faults.append(f"A request to {request.url}")

        context = browser.new_context(base_url=server.url, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_S * 1000 / 2)
        context.on("console", on_console)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("request", on_request)
        page = context.new_page()
        if token:
            context.request.post("/sign-in", form={"token": token})
        else:
            page.goto(server.new_sign_in_link())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(sign_in, site):
    return sign_in(site)


@pytest.fixture
def endless_job(site):
    """A job that trains until it is cancelled."""
    job_id = site.submit(
        site.sample(), training={"max_epochs": 10**6}, early_stopping={"patience": 10**6}
    )
    yield job_id
    site.http.post(f"/jobs/{job_id}/cancel")
    site.wait_for_job(job_id)
