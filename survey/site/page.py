"""Puts the rows, the script and the style into one file."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from rlfabric.survey.columns import COLUMNS, SETS
from rlfabric.survey.entry import Row
from rlfabric.survey.formats import link_of
from rlfabric.survey.plots import FAMILY_COLOURS, PANELS, THROUGHPUTS, has_rate
from rlfabric.survey.table import MARKS, SECOND_HAND_NOTE, Table


def _text_of(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def page(rows: Sequence[Row]) -> str:
    table = Table(rows, "all")
    data = {
        "columns": [
            {"key": each.key, "heading": each.heading, "numeric": each.numeric, "scale": each.scale}
            for each in table.columns
        ],
        "sets": {name: keys.split() for name, keys in SETS.items()},
        "colours": FAMILY_COLOURS,
        "marks": MARKS,
        "rates": THROUGHPUTS,
        "costs": {key: label for panel in PANELS.values() for key, label in panel.items()},
        "rows": [_packed(table, row) for row in rows],
    }
    script = "".join(map(_text_of, ("dom.js", "charts.js", "page.js")))
    # The browser runs this script alone, whatever the rows hold.
    fingerprint = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # and in order
    return environment.from_string(_text_of("page.html.j2")).render(
        data=data,
        second_hand=SECOND_HAND_NOTE,
        script=script,
        fingerprint=fingerprint,
        style=_text_of("page.css"),
    )


def _packed(table: Table, row: Row) -> dict[str, Any]:
    values = {key: row[key] for key in COLUMNS if row[key] not in (None, [])}
    figures = {
        key: [table.cell(row, COLUMNS[key]).text, row["provenance"][key], row["sources"][key]]
        for key in values
        if key in row["provenance"]
    }
    name = table.cell(row, COLUMNS["name"]).text
    rates = [rate for rate in THROUGHPUTS if has_rate(row, rate)]
    return {
        "name": name,
        "rates": rates,
        "values": values,
        "figures": figures,
        "link": link_of(row),
    }
