"""A program and a plug-in that were written against format 1's release give what they gave."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pins import FORMAT_1, PICKLES, TOLERANCE, assert_as_pinned, read_pins

# A search or an iterative solver magnifies the last digits in which processors differ.
TOLERANCES = {"solvers": 1e-6, "fit": 1e-6, "recover": 1e-6}


def test_the_program_finds_what_it_found(tmp_path):
    pytest.importorskip("gymnasium")
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [sys.executable, FORMAT_1 / "program.py", tmp_path / "found"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    found = read_pins(tmp_path / "found")
    for name, pinned in read_pins(FORMAT_1 / "program.json.xz").items():
        if name != "pickle" or PICKLES.exists():
            assert_as_pinned(found[name], pinned, TOLERANCES.get(name, TOLERANCE))


def test_the_program_uses_every_released_name():
    source = "".join((FORMAT_1 / name).read_text() for name in ("program.py", "plugin.py"))
    released = (FORMAT_1.parent / "public.txt").read_text().splitlines()
    names = {line.rpartition(".")[2] for line in released if re.fullmatch(r"[a-z.]+\.\w+", line)}
    assert len(names) > 100
    assert not names - set(re.findall(r"\w+", source))
