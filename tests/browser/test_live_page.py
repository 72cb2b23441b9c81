"""A job's page stays right while things happen around it."""

from playwright.sync_api import expect

from justright.app.pages.assets import static_url
from justright.app.pages.job_pages import MOST_EVENTS_REPLAYED
from tests.browser.reading import (
    chart,
    epoch_range,
    expect_page_to_match_the_api,
    line,
    wait_for_epoch_past,
)
from tests.support.service import Server
from tests.support.waiting import wait_until

LOST = "The connection to the server is lost"


def zoom(page, start, end):
    """Drag across the loss chart, between two shares of its width."""
    area = chart(page, "loss").locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + start * box["width"], middle)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], middle, steps=3)
    page.mouse.up()
    expect(page.get_by_role("button", name="Reset zoom")).to_be_enabled()


def test_the_page_catches_up_after_a_server_restart(sign_in, site, endless_job):
    with Server(site.env) as server:  # A second server on the same database, to kill.
        page = sign_in(server, refusals=True)
        page.goto(f"/jobs/{endless_job}")
        wait_for_epoch_past(page, 0)

        server.kill()
        expect(page.get_by_text(LOST)).to_be_visible()
        site.http.post(f"/jobs/{endless_job}/cancel")
        server.start()

        expect_page_to_match_the_api(page, server, endless_job)
        expect(page.get_by_text(LOST)).to_be_hidden()


def test_the_page_catches_up_after_error_replies(sign_in, site, endless_job):
    page = sign_in(site, refusals=True)
    page.route("**/events*", lambda route: route.fulfill(status=502), times=2)
    page.goto(f"/jobs/{endless_job}")

    wait_for_epoch_past(page, 0)
    expect(page.get_by_text(LOST)).to_be_hidden()


def test_a_hidden_tab_holds_no_stream(page, endless_job):
    page.add_init_script("""
        window.streams = [];
        window.EventSource = class extends EventSource {
            constructor(url) { super(url); streams.push(this); }
        };
        window.hide = (hidden) => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
            return streams.filter((stream) => stream.readyState !== EventSource.CLOSED).length;
        };
    """)
    page.goto(f"/jobs/{endless_job}")
    seen = wait_for_epoch_past(page, 0)

    assert page.evaluate("hide(true)") == 0
    assert page.evaluate("hide(false)") == 1
    assert not page.evaluate("streams.at(-1).url").endswith("after=0")
    wait_for_epoch_past(page, seen)


def test_zoom_is_shared_and_survives_new_points(page, site, endless_job):
    page.goto(f"/jobs/{endless_job}")
    wait_for_epoch_past(page, 20)
    zoom(page, 0.2, 0.6)
    zoomed = wait_until(
        lambda: (shown := epoch_range(page, "gap"))[0] > 0 and shown, "the zoom to spread"
    )

    site.http.post(f"/jobs/{endless_job}/cancel")
    stopped = site.wait_for_job(endless_job)["runs"][0]["epoch"]
    final = "(plot) => plot.layout.shapes.at(-1).visible"
    wait_until(lambda: chart(page, "gap").evaluate(final), "the last redraw")
    assert epoch_range(page, "loss") == epoch_range(page, "gap") == zoomed

    page.get_by_role("button", name="Reset zoom").click()
    assert wait_for_epoch_past(page, stopped - 1) == stopped


def test_a_long_curve_opens_thinned_and_zooms_to_every_epoch(page, site):
    epochs = MOST_EVENTS_REPLAYED + 500
    job_id = site.submit(
        site.sample("wine"),
        network={"type": "linear"},
        training={"max_epochs": epochs},
        early_stopping={"patience": epochs},
    )
    site.wait_for_job(job_id)
    page.goto(f"/jobs/{job_id}")
    expect_page_to_match_the_api(page, site, job_id)
    assert len(line(page, "loss", "val_loss")) < epochs / 2

    zoom(page, 0.5, 0.6)

    def has_every_epoch():
        drawn = line(page, "loss", "val_loss")
        return list(drawn) == list(range(min(drawn), max(drawn) + 1))

    wait_until(has_every_epoch, "the zoomed stretch to be filled in")


def test_thinning_keeps_a_spike_and_a_repeated_epoch_replaces_the_old_one(page):
    script = """async (module) => {
        const curve = new (await import(module)).Curve(["loss"]);
        for (let epoch = 1; epoch <= 100000; epoch++) curve.put({ epoch, loss: 1 });
        curve.put({ epoch: 54321, loss: 9 });
        return curve.line("loss", [0, 100000], 400);
    }"""
    drawn = page.evaluate(script, static_url("js/job/curve.js"))

    assert len(drawn["x"]) <= 802
    assert [(x, y) for x, y in zip(drawn["x"], drawn["y"], strict=True) if y != 1] == [(54321, 9)]


def test_the_list_of_jobs_follows_their_state(page, site, endless_job):
    page.goto("/")
    state = page.locator(f'[data-job="{endless_job}"] .badge')
    expect(state).to_have_text("running")

    site.http.post(f"/jobs/{endless_job}/cancel")

    expect(state).to_have_text("cancelled")
