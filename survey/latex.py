"""A table for booktabs, and the BibTeX entries that it cites."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from rlfabric.ground.cache import digest
from rlfabric.ground.files import one_line
from rlfabric.survey.columns import Column
from rlfabric.survey.entry import Row
from rlfabric.survey.table import Table

_ROWS_ON_A_PAGE, _WRAPPED_PAST = 40, 40
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHS = {"≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty", "≠": "neq"}


def _greek(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('MBD', 'MD')}")


_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_"},
        **{character: "{" + character + "}" for character in "[]*"},
        **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _MATHS.items()},
        **{_greek(name): rf"\ensuremath{{\{name}}}" for name in _GREEK.split()},
        # BibTeX counts even escaped braces.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\u2212": r"\ensuremath{-}",
    }
)
_PREVIEW = r"""\documentclass{article}
\usepackage[paperwidth=%dcm, paperheight=30cm, margin=1cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{array, booktabs, longtable}
\begin{document}
\small\noindent\input{table}
%s\end{document}
"""
_REFERENCES = "\\bibliographystyle{unsrt}\n\\bibliography{references}\n"


def escaped(text: str) -> str:
    return re.sub(r"([-,'])(?=\1)", r"\1{}", one_line(text).translate(_ESCAPES))  # no ligatures


def _work_of(row: Row) -> str | None:
    """What tells a row's publication from others, if it names one."""
    work = row["doi"] or row["arxiv"] or row["title"] or (row["source"] and row["cite_key"])
    return work.casefold() if work else None


def _cite_keys(rows: Iterable[Row]) -> dict[str | None, str]:
    """By work. A row's own key is kept if BibTeX can take it, and no other work has it."""
    keys, taken = dict[str | None, str](), set[str]()
    for row in sorted(rows, key=lambda row: row["origin"] != "literature"):
        if (work := _work_of(row)) and work not in keys:
            key = row["cite_key"] or ""
            if key.casefold() in taken or not re.fullmatch(r"[A-Za-z][\w:-]*", key, re.ASCII):
                key = f"ref{digest([work])[:8]}"
            keys[work] = key
            taken.add(key.casefold())
    return keys


def as_latex(table: Table) -> str:
    keys = _cite_keys(table.rows)

    def written(row: Row, column: Column) -> str:
        cell = table.cell(row, column)
        key = keys.get(_work_of(row)) if column.key == "name" else None
        mark = rf"\textsuperscript{{{cell.mark}}}" if cell.mark else ""
        return escaped(cell.text) + mark + (rf"~\cite{{{key}}}" if key else "")

    def alignment(column: Column) -> str:
        if column.numeric:
            return "r"
        wraps = any(len(table.cell(row, column).text) > _WRAPPED_PAST for row in table.rows)
        return r">{\raggedright\arraybackslash}p{18em}" if wraps else "l"

    columns, body = table.shown, list[str]()
    for title, rows in table.sections():
        if title:
            space = [r"\addlinespace"] if body else []
            body += [
                *space,
                rf"\multicolumn{{{len(columns)}}}{{l}}{{\itshape {escaped(title)}}} \\*",
            ]
        body += [" & ".join(written(row, column) for column in columns) + r" \\" for row in rows]
    is_long = len(table.rows) > _ROWS_ON_A_PAGE
    kind = "longtable" if is_long else "tabular"
    packages = "array, booktabs" + ", longtable" * is_long
    lines = [
        rf"% Needs \usepackage[T1]{{fontenc}} and \usepackage{{{packages}}}",
        rf"\begin{{{kind}}}{{{''.join(map(alignment, columns))}}}",
        r"\toprule",
        " & ".join(escaped(column.heading) for column in columns) + r" \\",
        r"\midrule" + r" \endhead" * is_long,
        *body,
        r"\bottomrule",
        rf"\end{{{kind}}}",
        rf"\par\smallskip\noindent{{\footnotesize {escaped(table.legend())}\par}}",
    ]
    return "\n".join(lines)


def bibliography(rows: Sequence[Row]) -> str:
    """Only what is known: no author's name or page is filled in."""
    keys, entries = _cite_keys(rows), []
    for row in rows:
        if key := keys.pop(_work_of(row), None):
            fields = ",\n".join(f"  {name} = {{{text}}}" for name, text in _fields(row).items())
            entries.append(f"@misc{{{key},\n{fields}\n}}\n")
    return "\n".join(entries)


def _fields(row: Row) -> dict[str, str]:
    given = row["authors"] or row["first_author"] or ""
    authors = [f"{{{escaped(name)}}}" for name in re.split(r"\s*;\s*|\s+and\s+", given) if name]
    if authors and not row["authors"]:
        authors.append("others")
    identifiers = [f"{name}:{row[name.lower()]}" for name in ("doi", "arXiv") if row[name.lower()]]
    address = "" if row["venue"] else (row["source"] or "").split(" http")[0]
    fields = {
        "title": f"{{{escaped(row['title'] or row['name'])}}}",
        "author": " and ".join(authors),
        "key": "" if authors else escaped(row["name"]),  # to sort by
        "year": str(row["year"] or ""),
        "howpublished": escaped(row["venue"] or ""),
        "note": escaped(", ".join(identifiers) or address),
    }
    return {name: text for name, text in fields.items() if text}


def preview(table: Table) -> str:
    """A document that shows table.tex, on paper that is wide enough for it."""
    width = sum(3 if column.numeric else 6 for column in table.shown) + 2
    return _PREVIEW % (min(max(width, 21), 500), _REFERENCES * any(map(_work_of, table.rows)))
