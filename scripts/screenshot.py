"""Writes docs/report.png from `depone demo`. It needs Chromium on PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

if __name__ == "__main__":
    text = subprocess.check_output([sys.executable, "-m", "depone", "demo", "--format", "html"], encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 900, "height": 600}
        )
        page.set_content(text)
        for part in ("#grid", "#diff"):
            page.click(f"{part} > summary")
        page.screenshot(path=Path(__file__).parent.parent / "docs/report.png", full_page=True)
