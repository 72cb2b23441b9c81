"""See how a file was read, and change any decision without uploading it again."""

from playwright.sync_api import expect

from tests.browser.uploading import HOSTILE, make_dataset, pick_file
from tests.data.images import zipped
from tests.data.tables import as_csv, as_rows, noise

X = noise(120)
Y = [int(x > 0) for x in noise(120, seed=1)]


def add(site, table):
    files = {"file": ("visits.csv", as_csv(as_rows(table)))}
    return site.http.post("/datasets", files=files, data={"target": "y"}).json()["id"]


def after(page, site, button):
    """The dataset that a press of the button leads to."""
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()
    return site.http.get(f"/datasets/{page.url[-24:]}").json()


def test_each_decision_can_be_changed_and_the_file_is_sent_once(page, site):
    sent = []
    page.on(
        "request", lambda r: "multipart" in r.headers.get("content-type", "") and sent.append(r)
    )
    table = {"patient": [row // 4 for row in range(120)], HOSTILE: X, "lot": [7, 8, 9] * 40, "y": Y}
    pick_file(page, "visits.csv", as_csv(as_rows(table)))
    page.get_by_label("Target").select_option("y")
    first = site.http.get(f"/datasets/{make_dataset(page)}/profile").json()
    preview = page.get_by_role("region", name="Preview")
    expect(preview.locator("th")).to_have_text(["Row", *table])
    expect(preview.locator("td").nth(2)).to_have_text(str(X[first["preview_rows"][0] - 1]))
    expect(page.get_by_role("img", name="A histogram from 7 to 9").locator("span")).to_have_count(3)

    assert after(page, site, "Split by this group")["split_by"] == "group"
    page.get_by_label("Kind of lot").select_option("category")
    assert after(page, site, "with these kinds")["columns"][2]["kind"] == "category"

    page.get_by_role("link", name="change").click()
    expect(page.get_by_label("Column to divide by")).to_have_value("patient")
    page.get_by_role("button", name="Make a new dataset").click()
    expect(page.locator("#change [role=alert]")).to_contain_text("changes nothing")
    page.get_by_label("Task").select_option("regression")
    last = after(page, site, "Make a new dataset")

    assert (last["task"], last["split_by"]) == ("regression", "group")
    assert last["columns"][2]["kind"] == "category"
    expect(page.locator(".target-values")).to_contain_text("non-test rows")
    assert len(sent) == 1


def test_a_refused_file_is_settled_by_the_option_that_the_message_names(sign_in, site):
    page, text = sign_in(site, refusals=True), as_csv(as_rows({"size": X, "y": Y}), delimiter=";")
    pick_file(page, "both.zip", zipped({"old.csv": b"a,b\n1,2\n", "new.csv": text.encode()}))
    expect(page.locator("form [role=alert]")).to_contain_text("Set sheet")
    expect(page.get_by_label("Sheet")).to_be_focused()

    page.get_by_label("Sheet").fill("new.csv")
    page.keyboard.press("Tab")

    page.get_by_label("Target").select_option("y")
    expect(page.get_by_label("Delimiter")).to_have_attribute("placeholder", "Automatic (;)")
    make_dataset(page)
    expect(page.locator(".decisions")).to_contain_text("semicolon")


def test_a_leak_heads_the_job_page_and_one_click_ignores_it(page, site):
    job_id = site.submit(add(site, {"x": X, HOSTILE: Y, "y": Y}), training={"max_epochs": 1})
    page.goto(f"/jobs/{job_id}")
    expect(page.locator("main > :first-child")).to_contain_text("alone nearly gives the target")

    dataset = after(page, site, "Ignore this column")

    assert dataset["options"]["kinds"] == {HOSTILE: "ignored"}
    expect(page.get_by_label("Dataset")).to_have_value(dataset["id"])
    expect(page.get_by_role("textbox", name="Epoch limit")).to_have_value("1")


def test_a_wide_table_is_shown_a_page_at_a_time_and_can_be_searched(page, site):
    table = {f"gene {i}": noise(12, seed=i) for i in range(70)}
    page.goto(f"/datasets/{add(site, table | {'y': X[:12]})}")
    cards = page.locator(".column-cards h3")
    expect(cards).to_have_count(60)
    page.get_by_role("link", name="Next").click()
    expect(cards).to_have_count(11)

    page.get_by_label("Find a column").fill("gene 42")
    page.keyboard.press("Enter")

    expect(cards).to_have_text(["gene 42"])


def test_numbers_typed_into_the_options_arrive_as_numbers(page, site):
    pick_file(page, "typed.csv", b"A title\n" + as_csv(as_rows({"size": X, "y": Y})).encode())
    page.get_by_label("Target").select_option("y")
    for name, text in (("header_row", "2"), ("seed", "7")):
        page.locator(f'[name="{name}"]').evaluate("(field, text) => (field.value = text)", text)

    options = site.http.get(f"/datasets/{make_dataset(page)}").json()["options"]

    assert (options["header_row"], options["seed"]) == (2, 7)
