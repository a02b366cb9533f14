"""Small tables of choices, and their likelihood by a plain loop."""

import math
import zipfile

import numpy as np
import pandas as pd

from thorndike.studies import load_result

RATE, BETA = 0.4, 2.0
FIXED = ["--fix", f"rate={RATE}", "--fix", f"beta={BETA}", "--fix", "initial=0.5"]
BASE = ["--choice", "choice", "--reward", "reward", *FIXED, "--out", "out"]
ID = ["--subject", "id"]


def made_up(subjects=2, days=2, trials=20, seed=0):
    """Random choices. `trial` restarts each day, and `t` does not."""
    rng = np.random.default_rng(seed)
    levels = [[f"m{n}" for n in range(1, subjects + 1)], range(1, days + 1), range(1, trials + 1)]
    table = pd.MultiIndex.from_product(levels, names=["id", "day", "trial"]).to_frame(index=False)
    return table.assign(
        t=table.groupby("id").cumcount() + 1,
        choice=rng.choice(["x", "y"], len(table)),
        reward=rng.integers(2, size=len(table)),
    )


def by_plain_loop(table, offers=None):
    """The delta rule's negative log-likelihood. `offers` has each row's actions."""
    values, total = {}, 0.0
    blocks = table["block"] if "block" in table else [0] * len(table)
    offers = [set(table["choice"])] * len(table) if offers is None else offers
    for who, block, choice, reward, offer in zip(
        table["id"], blocks, table["choice"], table["reward"], offers, strict=True
    ):
        value = values.setdefault((who, block), {})
        weights = {action: math.exp(BETA * value.get(action, 0.5)) for action in offer}
        total -= math.log(weights[choice] / sum(weights.values()))
        value[choice] = (1 - RATE) * value.get(choice, 0.5) + RATE * reward
    return total


def opendocument(path, rows):
    """An .ods file with the sheet R&D. A row is its cells' XML, after any count of repeats."""
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{n}">{cells}</table:table-row>'
        for n, cells in (row if isinstance(row, tuple) else (1, row) for row in rows)
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="R&amp;D">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_words(*words, attributes='office:value-type="string"', repeats=1):
    start = f'<table:table-cell table:number-columns-repeated="{repeats}" {attributes}>'
    return "".join(f"{start}<text:p>{word}</text:p></table:table-cell>" for word in words)


def ods_blanks(repeats):
    return f'<table:table-cell table:number-columns-repeated="{repeats}"/>'


def fitted_nll():
    return load_result("out").fits.query("rule == 'delta'")["nll"].sum()
