"""Make the README's picture from the demo, in Chromium. Usage: screenshot.py FILE"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = ("chromium-headless-shell", "chromium", "chromium-browser")


def photograph(link: str, file: Path) -> None:
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, CHROMIUM)), None)
        if not program:
            sys.exit("Chromium is missing: scripts/ensure-servers.sh installs it.")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1200, "height": 600})
        page.goto(link)
        for name, value in (("name", "admin"), ("password", "only for the demo"), ("again", "only for the demo")):
            page.fill(f"[name={name}]", value)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Review release-notes").click()
        page.get_by_text("What changed").wait_for()
        page.screenshot(path=file, full_page=True, caret="initial")


def main(file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(Path(__file__).with_name("demo.py")), folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as demo:
            try:
                told = (line for line in demo.stdout or () if "/join/" in line)
                if not (links := re.findall(r"http\S+", next(told, ""))):
                    sys.exit("The demo did not start. Run `make demo` to see why.")
                photograph(links[0], file)
            finally:
                demo.terminate()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
