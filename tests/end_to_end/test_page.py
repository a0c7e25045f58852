from shutil import which

import pytest
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.commands import serving


@pytest.fixture
def browser():
    if not which("chromedriver"):
        pytest.skip("needs Chromium and its driver, which .ci/run installs")
    options = ChromeOptions()
    for switch in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1300,900"):
        options.add_argument(f"--{switch}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Chrome(options, ChromeService(which("chromedriver"))) as chrome:
        yield chrome


def test_a_photo_is_uploaded_cropped_filtered_and_followed(shop, browser):
    def find(selector):
        return WebDriverWait(browser, 60).until(lambda b: b.find_element("css selector", selector))

    def wait_for_titles(test):
        script = "return [...document.querySelectorAll('.card b')].map(b => b.textContent)"
        WebDriverWait(browser, 60).until(lambda b: (t := b.execute_script(script)) and test(t))

    with serving() as client:
        browser.get(str(client.base_url))
        find("#examples img")
        find("input[type=file]").send_keys(str(shop / "hat/0.png"))
        wait_for_titles(lambda titles: titles[:3] == ["A hat"] * 3)
        assert "hat" in find("#tags").text
        assert find(".card img").get_property("naturalWidth") == 48

        ActionChains(browser).drag_and_drop_by_offset(find("#photo"), 50, 60).perform()
        assert find("#box").is_displayed()

        find("#filters input").send_keys("label=bag", Keys.ENTER, Keys.ESCAPE)
        wait_for_titles(lambda titles: titles == ["<b>A bag</b>"])
        browser.execute_script("arguments[0].click()", find(".card button"))
        WebDriverWait(browser, 60).until(lambda _: "No product passes" in find("#message").text)

        loaded = browser.execute_script(
            "return performance.getEntriesByType('resource').map(r => r.name)"
        )
        assert all(address.startswith(str(client.base_url)) for address in loaded)
        assert any("box=" in address for address in loaded)
        assert not [line for line in browser.get_log("browser") if line["level"] == "SEVERE"]
