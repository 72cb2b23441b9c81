"""What a job's page shows, read as a user or from Plotly's own state."""

from playwright.sync_api import expect

from tests.support.waiting import wait_until

CHARTS = {
    "loss": ["train_loss", "val_loss", "calibrated_loss"],
    "error": ["train_error", "val_error"],
    "gap": ["overconfidence_gap"],
}


def chart(page, name):
    return page.locator(f'[data-chart="{name}"]')


def job_id_of(page):
    page.wait_for_url(lambda url: "/jobs/" in url and "/jobs/new" not in url)
    return page.url.rpartition("/")[2]


def expect_state(page, state):
    expect(page.locator('[data-part="state"]')).to_have_text(state)


def line(page, name, column):
    """The drawn values of a column, by epoch."""
    script = """(plot, column) => {
        const trace = plot.data?.find(({meta}) => meta.column === column && !meta.marker);
        return trace?.x.map((x, index) => [x, trace.y[index]]) ?? [];
    }"""
    return dict(chart(page, name).evaluate(script, column))


def drawn_markers(page, name):
    script = """(plot) => Object.fromEntries([
        ...plot.data.filter(({meta}) => meta.marker).map(({meta, x}) => [meta.marker, x[0]]),
        ...plot.layout.shapes
            .filter(({visible, type}) => visible && type === "line")
            .map(({name, x0}) => [name, x0]),
    ])"""
    return chart(page, name).evaluate(script)


def epoch_range(page, name):
    return chart(page, name).evaluate("(plot) => plot.layout.xaxis.range")


def wait_for_epoch_past(page, epoch):
    """The last epoch drawn, once it is past this one."""

    def last_if_past():
        last = max(line(page, "gap", "overconfidence_gap"), default=0)  # It is drawn last.
        return last if last > epoch else None

    return wait_until(last_if_past, f"a point past epoch {epoch}")


def curve_of(server, job):
    return server.http.get(f"/runs/{job['runs'][0]['id']}/curve").json()


def expect_page_to_match_the_api(page, server, job_id):
    """Wait for the job's end, and compare every line and marker."""
    job = server.wait_for_job(job_id)
    (run,), curve = job["runs"], curve_of(server, job)
    expect_state(page, job["state"])
    wait_for_epoch_past(page, run["epoch"] - 1)
    for name, columns in CHARTS.items():
        expect(chart(page, name).get_by_text("stopped")).to_be_visible()
        for column in columns:
            drawn = line(page, name, column)
            stored = dict(zip(curve["epoch"], curve[column], strict=True))
            assert drawn.items() <= stored.items()
            assert len(drawn) >= min(len(stored), 200)
            assert max(drawn) == run["epoch"]
    markers = {key: run[key] for key in ("best_epoch", "lowest_loss_epoch", "lowest_error_epoch")}
    markers["stopped_epoch"] = run["epoch"]
    assert drawn_markers(page, "loss") | drawn_markers(page, "error") == markers
    for key, epoch in markers.items():
        expect(page.locator(f'[data-marker="{key}"] .value')).to_have_text(f"Epoch {epoch:,}")
    return job
