#!/usr/bin/env python3
"""Follows a page of the guide in an empty folder, against a fresh installation.

    follow.py PAGE BUILD_FOLDER [SYCL_ROOT]

A block whose first line is a comment with a file's name is saved as that file. A `diff` block edits
the latest such file. In a `console` block each `$` line is run, and the lines after it must occur in
its output in that order, with `...` for any text. It must fail if they say so, and else pass.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\S+\.\w+)\n")


def edit(file: Path, diff: str) -> None:
    def side(sign: str) -> str:
        return "".join(line[1:] for line in diff.splitlines(True) if line.startswith(sign))

    text = file.read_text()
    if text.count(side("-")) != 1:
        sys.exit(f"{file.name} does not have this once:\n{side('-')}")
    file.write_text(text.replace(side("-"), side("+")))


def run(step: str, folder: Path, environment: dict[str, str]) -> None:
    command, *expected = step.splitlines()
    ran = subprocess.run(["bash", "-c", command], cwd=folder, env=environment, text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    print(f"$ {command}\n{ran.stdout}", flush=True)
    position = 0
    for line in expected:
        pattern = ".*?".join(re.escape(part.strip()) for part in line.split("..."))
        found = re.compile(pattern).search(ran.stdout, position)
        if not found:
            sys.exit(f"The output lacks: {line}")
        position = found.end()
    should_fail = any(re.search(r"mockdriver: fail|FAILED|  fail  ", line) for line in expected)
    if should_fail != (ran.returncode != 0):
        sys.exit(f"The status was {ran.returncode}")


def follow(page: Path, build: Path, sycl_roots: list[str], home: Path) -> None:
    prefix, folder = home / ".local", home / "empty"
    folder.mkdir()
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True,
                   stdout=subprocess.DEVNULL)
    path = [f"{prefix}/bin", f"{build}/bin", os.environ["PATH"], *(f"{r}/bin" for r in sycl_roots)]
    environment = os.environ | {"HOME": str(home), "PATH": ":".join(path)}
    environment.pop("MOCKDRIVER_SYCL_ROOT", None)

    steps = 0
    file = folder
    for language, text in BLOCK.findall(page.read_text()):
        if name := FILE_NAME.match(text):
            file = folder / name[1]
            file.write_text(text)
        elif language == "diff":
            edit(file, text)
        elif language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                run(step, folder, environment)
                steps += 1
    if steps == 0:
        sys.exit(f"{page} has no commands")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        follow(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], Path(scratch))
