"""The help of `fit`."""

import re

import typer

from thorndike.cli.app import app


def test_every_option_is_in_one_section_and_the_usual_four_come_first(command):
    listed = re.findall(r"^  (--[\w-]+)", command("fit", "--help").out, re.MULTILINE)
    options = [each.opts[0] for each in typer.main.get_command(app).commands["fit"].params[1:]]
    assert sorted(listed) == sorted([*options, "--help"])
    assert listed[:4] == ["--rule", "--choice", "--reward", "--subject"]
