"""A script: a workbook on standard input, its sheets as JSON on standard output.

A workbook of two distant cells makes the spreadsheet library allocate the whole rectangle between them, and
abort if it cannot. So it runs in a process of its own, under a memory limit.
"""

import contextlib
import datetime
import io
import json
import sys

TOO_LARGE = 3
MEMORY = 900_000_000


def as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(getattr(cell, "value", cell))  # an error cell gives its text, such as #N/A


def main(max_cells: int, max_letters: int) -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError):  # a tighter limit is in force already
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = []
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name)
        last_row, last_column = sheet.end or (0, 0)
        max_cells -= (last_row + 1) * (last_column + 1)
        if max_cells < 0:
            sys.exit(TOO_LARGE)
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [[as_text(cell) for cell in row] for row in cells]
        max_letters -= sum(len(cell) for row in rows for cell in row)
        if max_letters < 0:
            sys.exit(TOO_LARGE)
        sheets.append((about.name, rows))
    sys.stdout.write(json.dumps(sheets))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
