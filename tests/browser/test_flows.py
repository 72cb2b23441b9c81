"""From signing in to a trained network, as a user does it."""

import re

from playwright.sync_api import expect

from tests.browser.reading import (
    chart,
    expect_page_to_match_the_api,
    expect_state,
    job_id_of,
    line,
    wait_for_epoch_past,
)
from tests.browser.uploading import HOSTILE, pick_file, quoted, table, upload
from tests.support.service import Server, Worker


def test_an_upload_trains_with_the_picked_regularizers(page, site):
    upload(page, "churn.csv", table("age,spend,churned", lambda score: score > 0), "churned")
    page.get_by_role("checkbox", name="L2").check()
    page.get_by_role("group", name="L2").get_by_label("Strength").fill("1e-3")
    page.get_by_role("checkbox", name="Dropout").check()
    page.get_by_label("Hidden layers").fill("16, 8")
    page.get_by_role("button", name="Start training").click()

    job = expect_page_to_match_the_api(page, site, job_id_of(page))
    l2, dropout = job["spec"]["regularizers"]
    assert (l2["type"], l2["strength"], dropout["type"]) == ("l2", 0.001, "dropout")
    assert job["spec"]["network"]["hidden"] == [16, 8]
    expect(page.get_by_text(job["result"]["summary"])).to_be_visible()
    assert "accuracy" not in page.inner_text("main").lower()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download weights").click()
    weights = site.http.get(f"/runs/{job['runs'][0]['id']}/weights").content
    assert download.value.path().read_bytes() == weights

    page.go_back()
    expect(page.get_by_label("Hidden layers")).to_have_value("16, 8")
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("L2 (0.001), Dropout")
    expect(page.get_by_role("row").nth(1)).to_contain_text("Validation loss at epoch")


def test_a_first_visit_trains_a_sample_in_one_click_once_a_worker_is_alive(sign_in, embedded_env):
    with Server(embedded_env) as server:
        page = sign_in(server)
        expect(page.get_by_role("link", name="Run a lesson")).to_have_attribute("href", "/lessons")
        page.get_by_role("button", name="Train now").first.click()
        notice = page.get_by_text("No worker is alive").locator("..")
        expect(notice).to_be_visible()
        expect(notice).to_contain_text("justright worker")
        expect(page.get_by_text("Appears after the first epoch")).to_have_count(3)

        with Worker(embedded_env):
            job = expect_page_to_match_the_api(page, server, job_id_of(page))
        expect(notice).to_be_hidden()
        loss, (run,) = line(page, "loss", "val_loss"), job["runs"]
        assert loss[run["epoch"]] > 1.1 * loss[run["lowest_loss_epoch"]], "It should overfit"


def test_curves_grow_until_the_job_is_cancelled(page, site, endless_job):
    page.goto(f"/jobs/{endless_job}")
    wait_for_epoch_past(page, wait_for_epoch_past(page, 0))
    expect(page.locator('[data-marker="patience_left"] .value')).to_have_text(re.compile(r"\d"))

    page.get_by_role("button", name="Cancel").click()

    expect(page.get_by_text("The job was cancelled")).to_be_visible()
    expect(page.get_by_role("button", name="Cancel")).to_be_hidden()
    expect_page_to_match_the_api(page, site, endless_job)
    weights = page.get_by_role("link", name="Download weights").get_attribute("href")
    assert site.http.get(site.url + weights).status_code == 200


def test_a_diverged_run_says_so(page):
    page.goto("/datasets")
    page.get_by_role("button", name="Choose settings").first.click()
    page.get_by_label("Learning rate").fill("1e9")
    page.get_by_role("button", name="Start training").click()

    expect(page.locator(".notice:visible", has_text="diverged")).to_contain_text("learning rate")
    expect(page.get_by_role("link", name="Download weights")).to_be_hidden()


def test_an_unreadable_file_is_refused_in_place(sign_in, site):
    page = sign_in(site, refusals=True)
    pick_file(page, "nothing.csv", "")

    expect(page.get_by_role("alert")).to_contain_text("nothing.csv")
    expect(page.get_by_label("Target")).to_be_hidden()


def test_a_dropped_file_offers_its_columns(page):
    page.goto("/datasets")
    script = """(text) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "dropped.csv"));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, table("a,b,c", round))
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": transfer})

    expect(page.get_by_label("Target").locator("option")).to_have_text(["Pick a column", *"abc"])


def test_hostile_names_stay_text(page, site):
    target = "</script><b>$y$</b>&lt;"
    upload(page, "<img src=x>.csv", table(f"{quoted(HOSTILE)},b,{target}", float), target)
    page.get_by_role("button", name="Start training").click()
    expect_state(page, "succeeded")
    expect(page.get_by_role("heading", level=1)).to_have_text("<img src=x>.csv")
    expect(chart(page, "loss").locator(".ytitle")).to_have_text(f"RMSE of {target}")
    expect(chart(page, "error").locator(".ytitle")).to_have_text(f"MAE of {target}")
    expect(page.locator("main img")).to_have_count(0)

    page.get_by_role("link", name=target).click()
    expect(page.get_by_role("heading", level=3).first).to_have_text(HOSTILE)

    classes = table("a,b,c", lambda score: quoted(HOSTILE) if score > 0 else "plain")
    dataset = site.http.post("/datasets", files={"file": ("c.csv", classes)}, data={"target": "c"})
    page.goto(f"/datasets/{dataset.json()['id']}")
    expect(page.locator(".class-name")).to_have_text([HOSTILE, "plain"])
    for path in ("/", "/datasets", "/jobs/new"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<img src=x>.csv")
        expect(page.locator("main img")).to_have_count(0)


def test_signing_out_locks_the_pages_until_a_token_is_given(sign_in, site):
    page = sign_in(site, refusals=True)
    page.get_by_role("button", name="Sign out").click()
    page.goto("/")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid")

    page.get_by_label("Token").fill(site.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Jobs")
