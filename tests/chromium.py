"""Starts the Chromium or Chrome that is on PATH, for tests, previews and benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

WIDE = {"width": 1366, "height": 900}
NARROW = {"width": 390, "height": 844}
UNFOLD = "document.querySelectorAll('article details').forEach(d => d.open = true)"
MISSING = "Chromium is not on PATH. On Debian: apt-get install chromium-headless-shell"


def find():
    # The headless shell comes first, since it opens a page in half the time.
    names = ("chromium-headless-shell", "chromium", "google-chrome", "chromium-browser", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch():
    if not find():
        raise RuntimeError(MISSING)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find(), args=["--disable-gpu"])


def visit(page, address):
    """Open a page of the book, and wait for its maths."""
    page.goto(address)
    page.evaluate(
        "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }"
    )


def unfold(page):
    """Open every answer, solution and hidden cell, and let the theme react."""
    page.evaluate(UNFOLD)
    settle(page)


def settle(page):
    """Let the theme mark what scrolls, which it does 0.3 s after a change, and end its fades."""
    page.wait_for_timeout(350)
    page.evaluate("document.getAnimations().forEach(animation => animation.finish())")
