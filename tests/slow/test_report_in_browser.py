import re
import shutil

import pandas as pd
import pytest
from campaigns import make_campaign, make_targeted_campaign
from dbt_project import ROOT, DbtProject
from playwright.sync_api import sync_playwright

ARM, FEATURE = "<script>alert('{x}')</script>", 'a"b</text><img src=x>'
FIND_LAYOUT_ERRORS = (ROOT / "tests/support/layout_problems.js").read_text()
# Each build, with a text on the first screen of its report.
EXPECTED = {
    "demo": "expected to earn $",
    "readout": "set the value of a conversion",
    "loss": "points, but lost money.",
    "partly_blocked": "Autumn is held back until this is fixed: the test's groups differed",
    "hostile": ARM,
}
# A hash, a name with an underscore, or a word that only the project uses.
INTERNAL_NAME = re.compile(r"[0-9a-f]{6}|_|\b(default|release|scope|uplift)\b", re.IGNORECASE)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    projects = {name: DbtProject(tmp_path_factory.mktemp(name)) for name in EXPECTED}
    projects["demo"].settings["demo_customers"] = 12_000
    projects["readout"].write_input("experiment", make_campaign())
    projects["loss"].write_input("experiment", make_campaign())
    projects["loss"].settings |= {"value_per_conversion": 5, "contact_cost": 1, "currency": "EUR"}
    sends = {"spring": make_campaign(), "autumn": make_targeted_campaign()}
    rows = pd.concat(each.assign(experiment_id=name) for name, each in sends.items())
    projects["partly_blocked"].write_input("experiment", rows, features="loyal")
    projects["partly_blocked"].settings |= {
        "campaigns": {name: {"contact_cost": 1} for name in sends},
        "value_per_conversion": 25,
    }
    rows = make_campaign().rename(columns={"keen": FEATURE, "loyal": "group"})
    rows = rows.assign(
        arm=rows.arm.replace("email", ARM), customer_id="=1+" + rows.index.astype(str)
    )
    projects["hostile"].write_input("experiment", rows, features=[FEATURE, "group"])
    projects["hostile"].settings |= {"value_per_conversion": 25, "contact_cost": {ARM: 1}}
    for name, project in projects.items():
        project.build(succeeds=name != "partly_blocked")
    return {name: project.output for name, project in projects.items()}


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no chromium or google-chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("width", [1_100, 375])
@pytest.mark.parametrize("name", EXPECTED)
def test_the_first_screen_is_plain_and_nothing_is_clipped_or_fetched(outputs, browser, name, width):
    page, requests = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := (outputs[name] / "report.html").as_uri())
    assert requests == [url]
    header = page.locator("header")
    box = header.bounding_box()
    assert box["y"] + box["height"] <= 900
    assert EXPECTED[name] in header.inner_text()
    assert not INTERNAL_NAME.search(header.inner_text())
    for summary in page.locator("summary").all():
        summary.click()
    assert page.evaluate(FIND_LAYOUT_ERRORS) == []
    assert page.locator("script, img").count() == 0
    assert page.locator("svg").count() == page.locator("figure").count() > 0
    assert (outputs[name] / "report.html").stat().st_size < 2e6


def test_an_id_is_no_formula_in_the_csv_and_is_itself_in_parquet(outputs):
    listed = pd.read_csv(outputs["hostile"] / "contacts.csv")
    exact = pd.read_parquet(outputs["hostile"] / "uplift_contacts.parquet")
    assert len(listed) > 1_000
    assert (listed.customer_id == "'" + exact.customer_id).all()
    assert set(listed.arm) == {ARM}
