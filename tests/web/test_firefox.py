"""The main flows in Firefox, which Playwright can drive only in a build of its own."""

import shutil

import pytest
from marionette_driver import By, Wait, errors, keys
from marionette_driver.marionette import Marionette

from benchmarks.serving import served


@pytest.fixture(scope="module")
def firefox(lacking, tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        lacking("no firefox on the PATH")
    folder = tmp_path_factory.mktemp("firefox")
    browser = Marionette(
        bin=program, headless=True, gecko_log=str(folder / "log"), workspace=str(folder)
    )
    browser.start_session()
    browser.set_window_rect(width=1400, height=900)
    yield browser
    browser.quit(in_app=False)
    browser.cleanup()


def test_searching_narrowing_marking_reading_and_exploring(firefox, site_folder):
    def find(selector):
        passing = errors.NoSuchElementException, errors.StaleElementException
        wait = Wait(firefox, timeout=20, ignored_exceptions=passing)
        return wait.until(lambda _: firefox.find_element(By.CSS_SELECTOR, selector))

    with served(site_folder) as address:
        firefox.navigate(address)
        find("#q").send_keys("winter pri")
        assert find("[role=option]").text == "winter price"
        find("#q").send_keys(keys.Keys.ARROW_DOWN, keys.Keys.ENTER)
        size = find(".groups > ul > li > a span").text
        find(".aside .treemap > li > a strong").click()
        find(".groups [aria-current]")
        assert find("h1").text.startswith(f"{size} results")

        firefox.actions.sequence("key", "keyboard").send_keys("jmjmjm").perform()
        find("main:not([aria-busy]) .hit:nth-child(3) .mark[aria-current]")
        assert find("#best h2").text.lower() == "best cluster for your 3 marks"

        find(".hit h3 a").click()
        assert find(".text mark").text.lower() in ("winter", "price")
        assert find("#q").get_property("value") == "winter price"
        firefox.navigate(f"{address}explore")
        label = (tile := find(".treemap > li:has(ul) > a strong")).text
        tile.click()
        find(".crumbs a")
        assert find("h1").text == label
