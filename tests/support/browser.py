"""Headless Chromium on pages that are files."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = ["--headless", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--disable-ipc-flooding-protection", "--window-size=1400,1000"]
# By default a new page gets new processes, which would be half of the tests' work.
FEW_PROCESSES = ["--disable-site-isolation-trials", "--process-per-site", "--in-process-gpu",
                 "--disable-features=BackForwardCache,RenderDocument,InitialWebUI,"
                 "ProactivelySwapBrowsingInstance,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
                 "SpareRendererForSitePerProcess"]
NEXT_FRAME = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
USUAL_SIZE = (1280, 900)
LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()


def wait_until(condition, limit_s=20):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline, "the browser never got there"
        time.sleep(0.02)


class Reader:
    """What a test can do in any browser that has go_to(), script(), keys() and tap_at()."""

    until = staticmethod(wait_until)

    def each(self, selector, expression):
        """A JavaScript expression of `e`, for every element that the selector finds."""
        return self.script(
            f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})",
            selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def column(self, table, key):
        """The cells that a table shows in one column, without the links that lead on."""
        return self.each(f'#{table} tbody [data-key="{key}"]',
                         "(e.querySelector('.name') || e).textContent")

    def settle(self):
        """A page hears of scrolling and of a new size only with its next frame."""
        self.script(NEXT_FRAME)

    def await_width(self, is_right):
        self.until(lambda: is_right(self.script("return innerWidth")))
        self.settle()

    def tap(self, selector, label=""):
        """Scrolls to the first such element whose text starts with the label, and taps it."""
        self.tap_at(*self.script("""
            const element = [...document.querySelectorAll(arguments[0])].find(
              (e) => e.textContent.startsWith(arguments[1]));
            element.scrollIntoView({block: "center"});
            """ + NEXT_FRAME + """
            window.tapped = new Promise((done) =>
              addEventListener("click", () => done(), {capture: true, once: true}));
            const [{x, y, width, height}] = element.getClientRects();
            return [x + width / 2, y + height / 2].map(Math.round);""", selector, label))
        # The browser makes a click of a touch in its own time.
        self.script("await window.tapped;" + NEXT_FRAME)

    def layout_faults(self):
        """What makes the page hard to read at its present width."""
        return self.script(LAYOUT_FAULTS + "return layoutFaults();")

    def leave(self, page):
        """Opening the page that is open would keep its state. Leaving it costs time."""
        if self.script("return location.href").partition("#")[0] == page.as_uri():
            self.go_to("about:blank")

    def back(self):
        self.script("""return new Promise((done) => {
            addEventListener("hashchange", () => done(), {once: true});
            history.back(); })""")
        self.settle()

    def on_screen(self, selector):
        """The texts of those that can be seen without scrolling."""
        return self.script("""
            return [...document.querySelectorAll(arguments[0])].filter((element) => {
              const [{x, y, width, height} = {}] = element.getClientRects();
              return width > 0 &&
                element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
            }).map((element) => element.textContent);""", selector)


class Browser(Reader):
    def __init__(self, folder, webgl=False):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        graphics = ["--use-angle=swiftshader"] if webgl else ["--disable-gpu", *FEW_PROCESSES]
        for flag in [*FLAGS, *sandbox, *graphics, f"--user-data-dir={folder}"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.driver.set_script_timeout(120)  # axe is slow on a busy machine.
        # Its own first page goes on asking for things, which the first test would be blamed for.
        self.go_to("about:blank")

    def open(self, page, media="screen", scheme="light"):
        self.leave(page)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.complaints()
        self.requests()
        self.go_to(page.as_uri())

    def go_to(self, url):
        self.driver.get(url)

    def reload(self):
        self.driver.refresh()

    @contextlib.contextmanager
    def as_wide_as(self, pixels):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": pixels, "height": 844, "deviceScaleFactor": 1, "mobile": False})
        try:
            self.await_width(lambda width: width == pixels)
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
            self.await_width(lambda width: width != pixels)

    def complaints(self):
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """What has been asked for since the last call, other than data in the page itself."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
        return [url for url in urls if not url.startswith("data:")]

    def script(self, body, *arguments):
        return self.driver.execute_script(body, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def control(self, within, label):
        """The button, link or summary whose text starts with the label."""
        return self.find(within).find_element(
            By.XPATH, f'.//*[self::button or self::a or self::summary][starts-with(., "{label}")]')

    def keys(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tap_at(self, x, y):
        """With a finger, which unlike a mouse does not hover first."""
        for kind, points in [("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])]:
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent",
                                        {"type": kind, "touchPoints": points})

    def move_pointer(self, x, y):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                    {"type": "mouseMoved", "x": x, "y": y})

    def pdf(self):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        return self.driver.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27})["data"]

    def style(self, selector, name):
        return self.find(selector).value_of_css_property(name)

    def contrasts(self, selector):
        """WCAG's ratio between each element's text and its own background."""
        return self.script("""
            const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
            function light(colour) {
              pen.fillStyle = colour;
              pen.fillRect(0, 0, 1, 1);
              const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(
                (part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
              return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
            }
            return [...document.querySelectorAll(arguments[0])].map((element) => {
              const {color, backgroundColor} = getComputedStyle(element);
              const ratio = light(color) / light(backgroundColor);
              return Math.max(ratio, 1 / ratio);
            });""", selector)
