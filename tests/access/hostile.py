"""Text that is HTML, template syntax and a spreadsheet formula at once, and the signs that it was run."""

import csv
import io
import re

MARK = "=1+1"
ALIVE = {
    "an element": re.compile(r"<zz"),
    "an attribute": re.compile(r'<[^<>]*" ?onx="'),
    "a script link": re.compile(r'href="javascript:'),
}
EVALUATED = "@1337@"


def hostile(label, markdown=False):
    text = f'{MARK} {label}" onx="1\'></script><zz>@{{{{7*191}}}}@{{%x%}}'
    return f"{text}\n\n<zz>\n\n[A link](javascript:go())" if markdown else text


def faults_in(name, text):
    """`name` ends as a file of this kind does."""
    if EVALUATED in text:
        yield "template syntax was run"
    if name.endswith(("html", "svg", "xml")):
        yield from (f"text became {what}" for what, sign in ALIVE.items() if sign.search(text))
    if name.endswith("csv"):
        cells = (cell for row in csv.reader(io.StringIO(text)) for cell in row)
        if any(cell.lstrip().startswith(MARK) for cell in cells):
            yield "a cell is a formula"
    if name == "headers" and re.search(r"<zz|onx=\"", text):
        yield "a header holds markup"


def labels_in(text):
    """Of the hostile texts that a reader sees whole."""
    return re.findall(re.escape(hostile("LABEL")).replace("LABEL", r"([\w-]+)"), text)
