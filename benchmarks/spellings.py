"""Require each PyMC spelling in pages/spellings.md to have the density of the coursekit one.

uv run --project benchmarks/environment benchmarks/spellings.py
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pymc as pm

import coursekit as ck

PAGE = Path(__file__).resolve().parents[1] / "pages" / "spellings.md"
PAIR = re.compile(r"^\| coursekit \| `(.+)` \|\n.*\n\| PyMC \| `(.+)` \|$", re.MULTILINE)


def faults() -> Iterator[str]:
    page = PAGE.read_text(encoding="utf-8")
    pairs = PAIR.findall(page)
    if len(pairs) != page.count("| PyMC |"):
        yield "Not every PyMC spelling was found."
    for our_code, their_code in pairs:
        ours = eval(our_code, {"ck": ck})
        with pm.Model():
            theirs = eval(their_code, {"pm": pm})
        x = ours.ppf(np.linspace(0.001, 0.999, 41))
        gap = np.max(abs(np.exp(pm.logp(theirs, x).eval()) / ours.pdf(x) - 1))
        print(f"{type(ours).__name__:16} largest relative gap: {gap:.0e}")
        if not gap < 1e-9:
            yield f"{their_code} is not {our_code}."


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
