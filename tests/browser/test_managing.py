"""Resume, clone and delete, the queue's places and the workers."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from justright.client import Client
from justright.errors import NotFound
from justright.store import tasks, workers
from justright.store.database import connect
from tests.browser.modelling import add_customers, train
from tests.browser.uploading import HOSTILE
from tests.service.helpers import WORKER
from tests.support.service import Server, settings_from
from tests.support.waiting import wait_until


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_cancelled_job_offers_its_model_and_goes_on(page, site, endless_job):
    page.goto(f"/jobs/{endless_job}")
    wait_until(lambda: site.job(endless_job)["runs"][0]["epoch"], "an epoch")
    expect(page.get_by_role("button", name="Delete")).to_be_hidden()
    press(page, "Cancel")
    kept = f"/models/{site.wait_for_job(endless_job)['model_id']}"
    expect(page.get_by_role("link", name="its best model so far")).to_have_attribute("href", kept)

    press(page, "Resume")

    expect(page.get_by_text(re.compile("Resumed from epoch [1-9]"))).to_be_visible()
    expect(page.get_by_role("button", name="Resume")).to_be_hidden()


def test_deleting_asks_first_and_leads_to_what_is_in_the_way(sign_in, site):
    page = sign_in(site, refusals=True)
    model = train(site, add_customers(site, seed=4711))
    page.goto(f"/models/{model['id']}")
    press(page, "Delete")
    press(page, "Keep it")
    assert site.http.post(f"/models/{model['id']}/test").is_success

    page.goto(dataset := f"/datasets/{model['dataset_id']}")
    press(page, "Delete")
    press(page, "Delete the dataset")
    page.get_by_role("alert").get_by_role("link", name=model["id"]).click()
    press(page, "Delete")
    press(page, "Delete the model")
    page.wait_for_url("/models")

    page.goto(dataset)
    expect(page.get_by_text("The model has been deleted")).to_be_visible()
    page.goto(f"/jobs/{model['job_id']}")
    press(page, "Delete")
    press(page, "Delete the job")
    page.wait_for_url("/")
    page.goto(dataset)
    press(page, "Delete")
    press(page, "Delete the dataset")
    page.wait_for_url("/datasets")
    assert site.http.get(dataset).status_code == 404


def test_a_compress_job_is_cloned_from_its_filled_form(page, site):
    model = train(site, site.sample("wine"))
    spec = {"kind": "compress", "model_id": model["id"], "max_bytes": 1234, "device": "gpu"}
    old = site.http.post("/jobs", json=spec | {"seed": 3}).json()
    page.goto(f"/jobs/{old['id']}")
    expect(page.get_by_text("No GPU worker is alive")).to_be_visible()

    page.get_by_role("link", name="Clone").click()
    press(page, "Start compressing")
    page.wait_for_url("/jobs/*")

    new = site.job(page.url.rpartition("/")[2])
    assert new["id"] != old["id"] and new["spec"] == old["spec"]
    for job in (old, new):
        site.http.delete(f"/jobs/{job['id']}").raise_for_status()


def test_places_and_workers_are_live_and_a_deleted_jobs_streams_end(sign_in, embedded_env):
    with Server(embedded_env) as server, Client(server.url, server.token) as client:
        engine = connect(settings_from(embedded_env))
        first, second = (server.submit(server.sample("wine")) for _ in range(2))
        page, listing = sign_in(server), sign_in(server)
        page.goto(f"/jobs/{second}")
        listing.goto("/workers")
        expect(page.get_by_text("place 2 in the queue")).to_be_visible()
        expect(listing.get_by_text("No worker is alive")).to_be_visible()

        with engine.begin() as tx:
            workers.beat(tx, replace(WORKER, host=HOSTILE))
            tasks.claim(tx, "", WORKER.id, 600)
        engine.dispose()

        expect(page.get_by_text("next in the queue")).to_be_visible()
        link = listing.get_by_role("row").filter(has_text=HOSTILE).get_by_role("link")
        expect(link).to_have_attribute("href", f"/jobs/{first}")

        events = client.follow(second)
        assert next(events).queue_place == 1
        client.delete("job", second)
        with pytest.raises(NotFound, match="was deleted"):
            list(events)
        expect(page.get_by_text("This job has been deleted")).to_be_visible()
