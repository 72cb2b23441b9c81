"""Milliseconds from a click to the first point drawn, in Chromium, with a warm worker.

Each click is in a fresh browser context, so nothing is cached. The page is first left open for a
moment, as if it were being read, and it uses that time to load plotly.js.
"""

import argparse
import tempfile
from statistics import median

from benchmarks.common import describe_hardware, print_table
from tests.browser.chromium import running_chromium
from tests.support.service import Service

CONTEXTS = 10
CLICKS = {"A sample": ("/datasets", "Train now"), "The form": ("/jobs/new", "Start training")}

# Timed inside the page. A timeout that is set during a frame fires once that frame is painted.
STOPWATCH = """() => {
    window.took = new Promise((report) => addEventListener("click", ({ timeStamp }) => {
        const look = () => {
            const point = document.querySelector('[data-chart="loss"] .scatterlayer path');
            if (point?.checkVisibility({ visibilityProperty: true })) {
                setTimeout(() => report(performance.now() - timeStamp));
            } else {
                requestAnimationFrame(look);
            }
        };
        look();
    }, { capture: true, once: true }));
}"""


def first_point_ms(browser, service, path, button, reading_s):
    with browser.new_context(base_url=service.url) as context:
        page = context.new_page()
        page.goto(service.new_sign_in_link())
        page.goto(path)
        page.wait_for_timeout(reading_s * 1000)
        page.evaluate(STOPWATCH)
        page.get_by_role("button", name=button).first.click()
        took = page.evaluate("window.took")
        service.wait_for_job(page.url.rpartition("/")[2])  # So that the next one finds a free slot.
    return took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reading", type=float, default=1.5, help="seconds before the click")
    reading_s, rows = parser.parse_args().reading, []
    with (
        tempfile.TemporaryDirectory() as home,
        Service({"JUSTRIGHT_HOME": home}) as service,
        running_chromium() as browser,
    ):
        service.warm_up()
        for name, click in CLICKS.items():
            times = [first_point_ms(browser, service, *click, reading_s) for _ in range(CONTEXTS)]
            rows.append([name, f"{median(times):,.0f}", f"{max(times):,.0f}"])
    print(describe_hardware())
    print_table(["From", "Median, ms", "Worst, ms"], rows)


if __name__ == "__main__":
    main()
