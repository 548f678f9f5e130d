"""Reading calibration files as people save them."""

import json
import re
import shlex
from decimal import Decimal
from pathlib import Path

import pytest

from apc.analysis.calibration.records import read_records
from tests.support.paths import REPOSITORY

PLAIN = """\
action,irreversibility,blast,sensitivity,severity,calls,high_impact
löschen,1,0.9,0.5,9.5,3,yes
pay,0.8,0.4,0.6,7,12,yes
mail,0.6,0.3,0.4,4,150,no
edit,0.2,0.1,0.3,2,1200,no
read,0,0,0.25,0.5,48000,no
"""
HEADER, *ROWS = (line.split(",") for line in PLAIN.splitlines())
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


def read(content, name="records.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_records(Path(name))


SAVED = {
    "windows": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "excel": ("sep=,\n" + PLAIN + ",,,,,,\n").encode("utf-8-sig"),
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "german": GERMAN.replace("1200", "1.200").replace("48000", "48 000"),
    "thousands": PLAIN.replace("1200", '"1,200"').replace(",150,", ",150.000,"),
    "percent": PLAIN.replace("0.25", "25%"),
    "title": "Incidents, 2025\n\n"
    + PLAIN.replace("blast", ' "Blast radius (0-1)"').replace("high_impact", "High impact?"),
    "marks": PLAIN.replace("yes", "TRUE").replace(",no", ","),
    "joined": PLAIN.replace("mail,", f"{','.join(HEADER)}\nmail,"),
    "records.json": json.dumps({"incidents": RECORDS}),
    "records.yaml": "".join(f"- {json.dumps(record).replace(chr(34), '')}\n" for record in RECORDS).replace(
        "l\\u00f6schen", "löschen"
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_same_records_however_they_are_saved(how):
    expected = read(PLAIN)
    assert (expected.rows[4].factors, expected.rows[4].harm) == ((0, 0, 250_000), Decimal("0.5"))
    assert read(SAVED[how], how if "." in how else "records.csv") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "records.csv is empty"),
        (PLAIN.replace("blast", "blsat"), ":1: the header has no column called blast"),
        (PLAIN.replace("calls", "rank"), "exactly one of the columns"),
        (PLAIN.replace("calls", "Blast"), "two columns for `blast`"),
        (PLAIN.replace("0.8", "0,8"), ":3: this row has 8 cells"),
        (PLAIN.replace("0.8", "8"), ":3: `8` under irreversibility is not from 0 to 1"),
        (PLAIN.replace("0.8", "nan\x1b"), ":3: `nan\\x1b` under irreversibility is not a number"),
        (PLAIN.replace(",12,", ",1.5,"), "is not a count"),
        (PLAIN.replace(",12,", ",,"), ":3: this row has no calls"),
        (PLAIN.replace("yes", "maybe"), "neither yes nor no"),
        (PLAIN.replace("pay", '"pay'), ":3: a quote that opens here"),
        (PLAIN + "Total,,,,,49365,\n", ":7: this row has no irreversibility"),
        (re.sub(r"\.\d+", "", PLAIN).replace("1200", "1.200"), "could have decimals or thousands"),
        (PLAIN.replace("severity", "rank").replace("mail", "pay"), ":4: `pay` is ranked on line 3 too"),
        (PLAIN.rpartition("read")[0], "at least 5 records"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_is_unclear_is_refused_with_its_line(content, message, apc):
    Path("records.csv").write_text(content)
    result = apc("calibrate", "records.csv")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_misspelt_column_is_pointed_out():
    assert read(PLAIN.replace("calls", "cals")).notes == ["the column `cals` is not used; did you mean `calls`?"]


def test_the_manuals_example(apc):
    page = (REPOSITORY / "docs" / "calibrating.md").read_text()
    table, session = re.findall(r"^```(?:csv|console)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    command, output = session.split("\n", 1)
    Path(command.split()[-1]).write_text(table)
    assert apc(*shlex.split(command)[2:]).stdout == output
