"""The system's Chromium, kept from calling out on its own."""

from contextlib import contextmanager

from tests.support.backends import require_program


@contextmanager
def running_chromium():
    chromium = require_program("chromium", "chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=[f"--disable-{feature}" for feature in quiet]
        )
        yield browser
        browser.close()
