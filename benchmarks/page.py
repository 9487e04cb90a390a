"""The generated tables of docs/results.md."""

import re
from collections.abc import Sequence
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "results.md"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def publish(name: str, text: str) -> None:
    """Print `text`, and put it between the page's two markers for `name`."""
    print(text)
    begin, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    pattern = re.compile(f"{begin}.*?{end}", re.DOTALL)
    page, count = pattern.subn(lambda _: f"{begin}{text}\n{end}", PAGE.read_text())
    if count != 1:
        raise SystemExit(f"{PAGE} has no place for the table '{name}'")
    PAGE.write_text(page)
