"""Chromium and Firefox, and the page as a test uses it."""

import os
import time
from contextlib import suppress
from pathlib import Path
from shutil import which

import pytest
from selenium import webdriver
from selenium.common import exceptions
from selenium_axe_python import Axe

# Where .ci/run puts geckodriver, which Debian doesn't package.
PATH = f"{os.environ['PATH']}{os.pathsep}{Path(__file__).parents[2] / '.browsers/bin'}"
PATIENCE_SECONDS = 90
DESKTOP, PHONE = (1280, 800), (390, 760)
STILL_CHANGING = (
    exceptions.StaleElementReferenceException,
    exceptions.ElementNotInteractableException,
    exceptions.ElementClickInterceptedException,
)


def program(*names):
    if found := next(filter(None, (which(name, path=PATH) for name in names)), None):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"needs {names[0]}, which .ci/run installs"
    )


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    switches = ["headless", "disable-dev-shm-usage", "disable-gpu", "disable-component-update"]
    # Animations keep a browser without a GPU busy.
    switches += ["force-prefers-reduced-motion", "disable-smooth-scrolling"]
    switches += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for switch in switches + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{switch}")
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("ui.prefersReducedMotion", 1)
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Page:
    """Whatever looks at the page waits for it, so no test depends on how fast the machine is."""

    def __init__(self, driver, address):
        self.driver, self.address, self.run = driver, address, driver.execute_script

    def open(self, query="", size=DESKTOP):
        # Not the window's size, which browsers keep above a phone's.
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport=viewport
        )
        self.driver.get(self.address + query)
        return self

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with suppress(*STILL_CHANGING):
                if found := condition():
                    return found
            assert time.monotonic() < deadline, self.run("return document.body.innerText")[:1000]
            time.sleep(0.05)

    def all(self, selector, text="", give="element"):
        """The visible elements that have this text, or what the expression `give` makes of each."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].filter(element =>"
            " element.checkVisibility({visibilityProperty: true})"
            f" && element.textContent.includes(arguments[1])).map(element => {give})",
            selector,
            text,
        )

    def find(self, selector, text=""):
        return self.until(lambda: self.all(selector, text))[0]

    def click(self, selector, text=""):
        def attempt():
            element = self.find(selector, text)
            self.run("arguments[0].scrollIntoView({block: 'nearest', inline: 'nearest'})", element)
            element.click()
            return True

        self.until(attempt)

    def rect(self, selector):
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector))

    def upload(self, file, input="file"):
        before = self.driver.current_url
        self.choose(file, input)
        self.until(lambda: self.driver.current_url != before)

    def choose(self, file, input="file"):
        self.driver.find_element("id", input).send_keys(str(file))

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def tab_to(self, selector, text=""):
        target = self.find(selector, text)
        for _ in range(60):
            if self.driver.switch_to.active_element == target:
                return
            self.press(webdriver.Keys.TAB)
        pytest.fail(f"Tab doesn't reach {selector}")

    def titles(self):
        return self.all("#results .name", give="element.textContent")

    def shows(self, title, count=1):
        """Waits until the first results have this in their titles."""
        self.until(lambda: [title in shown for shown in self.titles()[:count]] == [True] * count)

    def violations(self):
        if not self.run("return 'axe' in window"):
            Axe(self.driver).inject()
        return self.driver.execute_async_script(
            "axe.run({resultTypes: ['violations']}).then(({violations}) => arguments[0]("
            "violations.flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html}`))))"
        )
