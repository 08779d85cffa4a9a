"""What must hold on every page of the built book."""

import gzip
import re
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.pages import PAGES, read
from tests.chromium import NARROW, UNFOLD, WIDE, settle

every_page = pytest.mark.parametrize("name", [*PAGES, "search.html"])
SMALLEST_PHONE = 320  # pixels across
CUT_OFF_FORMULAS = """[...document.querySelectorAll('div.math')]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"""
# axe-core spends most of its time on the thousands of coloured words in code, and the glyphs of
# maths, which are hidden from it. One word of each colour in each setting stays. Nothing moves.
DROP_REPEATS = """() => {
    const seen = new Set()
    for (const code of document.querySelectorAll('.highlight pre')) {
        let setting = ''
        for (let box = code; box; box = box.parentElement) setting += `${box.className}/`
        for (const word of code.querySelectorAll('span')) {
            if (seen.has(setting + word.className)) word.replaceWith(...word.childNodes)
            seen.add(setting + word.className)
        }
        code.normalize()
    }
    const maths = [...document.querySelectorAll('mjx-math[aria-hidden]')]
    maths.map(formula => formula.getBoundingClientRect()).forEach(({width, height}, i) => {
        maths[i].replaceChildren()
        Object.assign(maths[i].style, {width: `${width}px`, height: `${height}px`})
    })
}"""


def test_every_source_is_in_the_book(site):
    missing = [name for name in PAGES if not (site / name).exists()]
    assert missing == [], "Add their folder to _toc.yml."


@every_page
def test_internal_links_lead_somewhere(site, name):
    for link in read(site / name).select("a[href], link[href]"):
        url = urlsplit(urljoin((site / name).as_uri(), link["href"]))
        if url.scheme == "file":
            target = Path(url2pathname(url.path))
            assert target.is_relative_to(site) and target.is_file(), link
            assert not url.fragment or read(target).find(id=unquote(url.fragment)), link


@every_page
def test_figures_are_described_and_the_page_is_light(site, name):
    for image in read(site / name).select("article img"):
        assert len(image.get("alt", "").split()) >= 8, image
    assert len(gzip.compress((site / name).read_bytes())) < 300_000


@every_page
def test_one_of_anything_is_singular(site, name):
    html = (site / name).read_text(encoding="utf-8")  # It holds the sliders' sentences too.
    assert re.findall(r"(?<= )1 (?:trials|successes|studies|learners|flips)\b", html) == []


@every_page
def test_it_renders_fits_and_is_accessible(open_page, name):
    page = open_page(name)
    page.evaluate(UNFOLD)
    assert page.locator(".math:not(:has(mjx-container)), mjx-merror").all_text_contents() == []
    assert page.locator("mjx-mtext[style*='red']").count() == 0, "A TeX command is unknown."
    page.evaluate(DROP_REPEATS)
    # Every page has the same links in its sidebar, so the front page answers for them.
    context = {"exclude": [] if name == "index.html" else [".bd-docs-nav li:not(.current)"]}
    for viewport, theme in [(WIDE, "light"), (NARROW, "dark")]:
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        # Preloading would fetch the stylesheets, which a file:// page may not do.
        results = Axe().run(page, context, {"resultTypes": ["violations"], "preload": False})
        assert results.violations_count == 0, f"{theme}: {results.generate_report()}"
    page.set_viewport_size({**NARROW, "width": SMALLEST_PHONE})
    assert page.evaluate("document.documentElement.scrollWidth") <= SMALLEST_PHONE
    assert page.evaluate(CUT_OFF_FORMULAS) == []
