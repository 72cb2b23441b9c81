"""A study or an auto job, from the form or from a first visit. No worker is needed."""

import pytest
from playwright.sync_api import expect

from tests.browser.reading import job_id_of
from tests.support.service import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server({"JUSTRIGHT_HOME": str(tmp_path_factory.mktemp("idle"))}) as server:
        yield server


def start(page, site, button):
    page.get_by_role("button", name=button).click()
    return site.job(job_id_of(page))


def add_row(page, path, values, form="Each of"):
    page.get_by_role("button", name="Add a field to vary").click()
    row = page.locator(".vary-row").last
    row.get_by_label("Field").select_option(path)
    row.get_by_label("List or range").select_option(label=form)
    row.get_by_label("Values").fill(values)
    return row


def test_a_first_visit_studies_the_noisy_sample_in_one_click(sign_in, embedded_env):
    with Server(embedded_env) as server:
        page = sign_in(server, refusals=True)
        job = start(page, server, "Compare regularizers on noisy data")

        assert (job["kind"], job["dataset_name"], job["spec"]["vary"]) == ("study", "noisy", {})
        expect(page.get_by_text("No worker is alive")).to_be_visible()
        settings = {run["label"] for run in job["runs"]}
        expect(page.get_by_role("rowheader")).to_have_count(len(settings))
        page.close()


def test_rows_of_fields_and_values_become_the_study(page, site):
    page.goto(f"/jobs/new?kind=study&dataset={site.sample('wine')}")
    add_row(page, "l1.strength", "1").get_by_role("button", name="Remove").click()
    add_row(page, "network.hidden", "[8, 8], 4")
    add_row(page, "training.optimizer", "adam, sgd")
    add_row(page, "l2.strength", "0.1 to 100", "Log range")
    for label, text in {"Seeds": "2", "Folds": "3", "Draws": "5"}.items():
        page.get_by_role("textbox", name=label).fill(text)

    spec = start(page, site, "Start the study")["spec"]

    assert (spec["seeds"], spec["folds"], spec["draws"]) == (2, 3, 5)
    assert spec["vary"] == {
        "network.hidden": [[8, 8], 4],
        "training.optimizer": ["adam", "sgd"],
        "l2.strength": {"low": 0.1, "high": 100, "log": True},
    }


def test_a_refused_study_says_why_in_place(sign_in, site):
    page = sign_in(site, refusals=True)
    page.goto(f"/jobs/new?kind=study&dataset={site.sample('wine')}")
    row = add_row(page, "dropout.rate", "0.5 to 0.1", "Range")
    page.keyboard.press("Enter")
    expect(row.locator(".field-error")).to_contain_text("less than high")

    row.get_by_label("List or range").select_option("list")
    row.get_by_label("Values").fill("0.1, 0.5")
    page.get_by_role("textbox", name="Seeds").fill("600")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("1,200 runs")


def test_the_form_switches_kind_and_sends_only_that_kinds_fields(page, site):
    dataset_id = site.sample("wine")
    page.goto(f"/jobs/new?kind=study&dataset={dataset_id}")
    add_row(page, "dropout.rate", "0.1")
    page.get_by_role("radio", name="Train").check()
    page.get_by_role("checkbox", name="Dropout").check()
    page.get_by_role("radio", name="Auto").check()
    page.get_by_label("Time budget").fill("7")

    spec = start(page, site, "Start Auto")["spec"]

    assert (spec["kind"], spec["dataset_id"], spec["time_budget_s"]) == ("auto", dataset_id, 7)


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "auto", "time_budget_s": 9, "seed": 3},
        {"kind": "study", "preset": "learning_curve", "seeds": 1, "inputs": {"bins": 4}},
        {
            "kind": "study",
            "draws": 2,
            "vary": {"regularizers": [[{"type": "mixup"}]], "l2.strength": {"low": 0, "high": 2}},
        },
    ],
    ids=["auto", "preset", "draws"],
)
def test_a_new_job_of_any_kind_starts_from_an_old_ones_settings(page, site, spec):
    old = site.job(site.submit(site.sample("wine"), **spec))
    page.goto(f"/jobs/{old['id']}")
    page.get_by_role("link", name="Clone").click()
    page.wait_for_load_state()

    new = start(page, site, "Start")

    assert new["id"] != old["id"]
    assert new["spec"] == old["spec"]
