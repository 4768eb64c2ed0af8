"""The ways in which people save a table."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from html import escape

import openpyxl
import xlwt


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("table.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def xlsx(sheets, cells=None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for place, value in (cells or {}).items():
            sheet[place] = value
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def xls(sheets):
    workbook, buffer = xlwt.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = workbook.add_sheet(name)
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                sheet.write(down, across, value)
    workbook.save(buffer)
    return buffer.getvalue()


def ods(rows, repeat=1):
    def cell(value):
        if isinstance(value, str):
            inner = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{inner}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    opening = f'<table:table-row table:number-rows-repeated="{repeat}">'
    body = "".join(f"{opening}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    table = f'<table:table table:name="data">{body}</table:table>'
    content = f"<office:document-content>{table}</office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest:manifest/>", "content.xml": content})


def commas(rows):
    return [
        [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows
    ]


def in_quotes(rows):
    return [[f'"{cell}"' if isinstance(cell, str) else cell for cell in row] for row in rows]


def row_names(rows):
    return in_quotes([rows[0], *([str(at), *row] for at, row in enumerate(rows[1:], 1))])


NOTES = [["Read me"], ["Exported on Monday"]]
SAVED = {
    "tabs": lambda rows: text(rows, "\t"),
    "semicolons": lambda rows: text(rows, ";"),
    "pipes": lambda rows: text(rows, "|"),
    "spaces": lambda rows: text(rows, " "),
    "aligned": lambda rows: text([[f"{cell:>12}" for cell in row] for row in rows], " ", "  \n"),
    "comma and space": lambda rows: "My model\n" + text(rows, ", "),
    "decimal commas": lambda rows: text(commas(rows), ";"),
    "decimal commas and spaces": lambda rows: text(commas(rows), " "),
    "decimal commas in quotes": lambda rows: text(in_quotes(commas(rows))),
    "unicode minus": lambda rows: text(rows).replace(",-", ",−"),
    "old Mac": lambda rows: text(rows, end="\r"),
    "Python on Windows": lambda rows: text(rows, end="\r\r\n"),
    "UTF-8 with a mark": lambda rows: text(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "Windows-1252": lambda rows: ("Modèle élaboré à Genève\n" + text(rows, ";")).encode("cp1252"),
    "Windows-1251": lambda rows: ("Прогноз риска для пациентов\n" + text(rows, ";")).encode("cp1251"),
    "sep line": lambda rows: "sep=;\r\n" + text(rows, ";", "\r\n"),
    "title": lambda rows: "Results, final\n\n" + text(rows),
    "details above": lambda rows: "Team,Owls\nVersion,2\n\n" + text(rows),
    "comments": lambda rows: "# made by a script, v2\n" + text(rows) + "# the end\n",
    "empty rows": lambda rows: "\n" + text(rows, end="\n\n") + ",,\n  \n",
    "trailing separator": lambda rows: text(rows[:1]) + text(rows[1:], end=",\n"),
    "upper case names": lambda rows: text([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "rows reversed": lambda rows: text(rows[:1] + rows[:0:-1]),
    "columns reversed": lambda rows: text([row[::-1] for row in rows]),
    "remarks": lambda rows: text([[*rows[0], "remarks"], *([*row, "seen; all well"] for row in rows[1:])]),
    "write.table": lambda rows: text(row_names(rows), " "),
    "write.table with commas": lambda rows: text(row_names(rows)),
    "write.table with tabs": lambda rows: text(row_names(rows), "\t").replace('"', ""),
    "numpy.savetxt": lambda rows: "# " + text(rows, " "),
    "gzip": lambda rows: gzip.compress(text(rows).encode()),
    "bzip2": lambda rows: bz2.compress(text(rows).encode(), 1),
    "xz": lambda rows: lzma.compress(text(rows).encode(), preset=0),
    "tar.gz": lambda rows: tarred(text(rows).encode()),
    "zip from a Mac": lambda rows: zipped({"a/t.csv": text(rows), "__MACOSX/a/._t.csv": b"\0\5\26\7"}),
    "zip with notes": lambda rows: zipped({"README.txt": text(NOTES), "t.csv": text(rows)}),
    "xlsx": lambda rows: xlsx(
        {"notes": NOTES, "data": [[], [None, "Title"], *([None, *row] for row in rows)]}
    ),
    "xls": lambda rows: xls({"notes": NOTES, "data": [["Title"], [], *rows]}),
    "ods": ods,
}


def save(form, rows):
    content = SAVED[form](rows)
    return content.encode() if isinstance(content, str) else content
