#!/usr/bin/env python3
"""Checks that each link of the manual leads to a file and heading, and that each page has one to it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def problems() -> list[str]:
    pages = sorted((ROOT / "docs").rglob("*.md"))
    unlinked = set(pages)
    found = []
    for page in [ROOT / "README.md", *pages]:
        for link in re.findall(r"\]\((?!https:)([^) ]+)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                found.append(f"{page}: {link} leads nowhere")
            if target != page:
                unlinked.discard(target)
    return found + [f"{page}: nothing links to it" for page in sorted(unlinked)]


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
