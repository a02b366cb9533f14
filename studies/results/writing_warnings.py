"""Storing a result's warnings: sentences in the `warning` columns, and records in run.json."""

from collections import defaultdict
from collections.abc import MutableMapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from ...inference.fit_warnings import as_text


def store_warnings(tables: MutableMapping[str, pd.DataFrame]) -> list[dict[str, Any]]:
    """Turn the tables' warnings into sentences, and return their records for run.json."""
    rows = defaultdict(list)
    for name, table in tables.items():
        if "warning" in table:
            for row, cell in table["warning"].items():
                for warning in cell:
                    rows[name, warning].append(row)
            tables[name] = table.assign(warning=list(map(as_text, table["warning"])))
    return [
        {"table": name, **asdict(warning), "rows": numbers}
        for (name, warning), numbers in rows.items()
    ]
