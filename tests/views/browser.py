"""Headless Chromium, for pages in files."""

import json
import os
import shutil

from selenium import webdriver

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
DRIVER = shutil.which("chromedriver")
_QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1200,1000"
)


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in [*_QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * as_root]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(options, webdriver.ChromeService(DRIVER))
        self.get("about:blank")

    def open(self, path):
        """Loads a page, which must ask for nothing else and log no error."""
        self.requests()
        self.get(path.as_uri())
        assert self.requests() == [path.as_uri()]
        assert self.get_log("browser") == []

    def requests(self):
        """The addresses asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]

    def find(self, selector):
        return self.find_element("css selector", selector)

    def each(self, selector, expression="node.textContent"):
        """A JavaScript expression's value for each `node` that the selector finds."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})"
        return self.execute_script(script, selector)

    def table(self, name):
        return self.each(f"#{name} tbody tr", "[...node.cells].map((cell) => cell.textContent)")

    def click(self, selector):
        """A press of the mouse on the middle of an element. The driver's own click takes several times as long."""
        place = "(node.scrollIntoView({block: 'nearest'}), node.getBoundingClientRect().toJSON())"
        box = self.each(selector, place)[0]
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left", "clickCount": 1}
        for kind in ("mousePressed", "mouseReleased"):
            self.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **point})

    def check(self, **options):
        for name, value in options.items():
            self.click(f'input[name="{name}"][value="{value}"]')

    def choose(self, node):
        self.click(f'g[data-node="{node}"]')

    def weights(self):
        """What the chosen node attends to, by node."""
        return dict(self.each("#weights tr", "[Number(node.dataset.node), Number(node.lastChild.textContent)]"))
