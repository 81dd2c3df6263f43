import gzip

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from qtrigger.core.errors import InputError
from qtrigger.core.extras import require
from qtrigger.events.features import SUSY_COLUMNS
from qtrigger.events.formats.text import open_table
from qtrigger.events.labelled import labelled_samples

ROWS = [[1.5, -2e-05], [1234.25, 7.0], [0.125, 3.0]]
SAVED = {
    "plain": b"a,b\n1.5,-2e-05\n1234.25,7\n0.125,3\n",
    "mark, CRLF, empty rows": b"\xef\xbb\xbfa,b\r\n\r\n1.5,-2E-05\r\n,\r\n1234.25,7\r\n0.125,3",
    "German": b"Lauf 7;\na;b\n1,5;-2E-05\n1.234,25;7\n0,125;3\n;\n",
    "quoted": b'"a","b"\n"1,5","-2e-05"\n"1234,25","7"\n"0,125","3"\n',
    "thousands": b'a,b\n1.5,-2e-05\n"1,234.25",7\n0.125,3\n',
    "tabs in UTF-16": "a\tb\n1.5\t\N{MINUS SIGN}2e-05\n1234.25\t7\n0.125\t3\n".encode("utf-16"),
    "aligned": b"My scores, of today\n# a b\n     1.5  -2e-05\n# note\n 1234.25       7\n   0.125       3\n",
    "pandas": b",a,b\n0,1.5,-2e-05\n1,1234.25,7\n2,0.125,3\n",
    "joined, with text": b"a, note, b,\n1.5, x, -2e-05,\na, note, b,\n1234.25, y, 7,\n0.125, , 3,\n",
    "details above": b"Exported,2024-05-01\nRows,3\n\na,b\n1.5,-2e-05\n1234.25,7\n0.125,3\n",
    "a column in from the edge": b",a,b\n,1.5,-2e-05\n,1234.25,7\n,0.125,3\n",
    "blanks and decimal commas": b"a b\n1,5 -2e-05\n1234,25 7\n0,125 3\n",
    "a header with another separator": b"# a,b\n1.5 -2e-05\n1234.25 7\n0.125 3\n",
    "a header behind a word": b"# columns: a b\n1.5,-2e-05\n1234.25,7\n0.125,3\n",
    "R": b'"a" "b"\n"1" 1.5 -2e-05\n"2" 1234.25 7\n"3" 0.125 3\n',
    "gzip": gzip.compress(b"a;b\n1.5;-2e-05\n1234.25;7\n0.125;3\n", mtime=0),
}


def read(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    table = open_table(tmp_path / "table.csv")
    return [table.title(column) for column in table.numeric], table.numbers(table.numeric).tolist()


def values(sample):
    return np.concatenate([source.read(0, source.count) for source in sample.sources])


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form, tmp_path):
    assert read(tmp_path, SAVED[form]) == (["a", "b"], ROWS)


def test_the_header_tells_a_decimal_comma_from_two_columns(tmp_path):
    assert read(tmp_path, b"my score\n0,5\n2\n1,25\n")[1] == [[0.5], [2], [1.25]]
    assert read(tmp_path, b"0,5\n1,025\n2,25\n")[1] == [[0.5], [1.025], [2.25]]
    assert read(tmp_path, b"a,b\n0,5\n1,25\n")[1] == [[0, 5], [1, 25]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a;b\n1;2\n1,234;5\n", "line 3: a is 1,234, whose mark may be a decimal one or separate thousands"),
        (b"a,b\n1,2\n\n3,\n4,5\n", "line 4: b is empty"),
        (b"a,b\n1,2\n3,4\n3,4,5\n", "line 4: has 3 cells"),
        (b"a,b\n1,2\n3,4\nTotal,6\n", "line 4: a is 'Total', not a number"),
        (b"a,b\n1,2\n#DIV/0!,4\n5,6\n", "line 3: a is '#DIV/0!'"),
        (b"a\nabout 0.5\n1\n2\n", "lines 1 and 2 could each be the header"),
        (b"score\nfailed\n1\n2\n", "line 2: score is 'failed'"),
        (b"pt,phi\nGeV,rad\n1,2\n", "lines 1 and 2 could each be the header"),
        (b'score\n0.5\n""\n0.25\n""\n', "line 3: score is empty"),
        (b"a,b\n(1.5),2\n(2.5),3\n", "line 2: a is '.1.5.'"),
        (b"a,b\n1,5%\n2,7%\n", "line 2: b is '5%'"),
        (b"a b c\n1 2 3\n4 6\n7 8 9\n", "line 3: has 2 cells"),
        (b"a,b\n1,2,3\n4,5,6\n", "line 1: has 2 cells; the table has 3"),
        (b"x,1\n2,3\n4,5\n", "line 1: column 0 is 'x'"),
        (b"1,2\n3,4\nfailed,failed\n5,6\n", "line 3: column 0 is 'failed'"),
        (b"0\n0.5\n0.25\n", "line 1: may be an event, or the header that pandas gives"),
        (b"id,a\n1,2\n#2,3\n3,4\n", "line 3: starts with #2, and may be a comment or an event"),
        (b"# a b\n1 2\n# b a\n3 4\n", "line 3: names the columns in another order"),
        (b"a,b\n", "has no row of numbers"),
        (b"PK\x03\x04\0\0", "save a spreadsheet as CSV"),
        (gzip.compress(b"1,2\n" * 100, mtime=0)[:-9], "truncated"),
    ],
)
def test_a_doubtful_table_is_refused_by_line(content, cause, tmp_path):
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        read(tmp_path, content)


def test_a_name_may_be_a_word_that_also_stands_for_a_number(tmp_path):
    assert read(tmp_path, b"No,missing,a\n1,2,3\n") == (["No", "missing", "a"], [[1, 2, 3]])


def test_first_rows_with_empty_cells_are_events(tmp_path):
    (tmp_path / "table.csv").write_text("a,b,c,d\n1,,,\n2,,,\n3,4,5,6\n7,8,9,10\n11,12,13,14\n")
    assert open_table(tmp_path / "table.csv").numbers([0]).ravel().tolist() == [1, 2, 3, 7, 11]


def ordinary_table(random):
    """A table's names, its numbers, and its bytes as some program or person might save it."""
    width, events = random.integers(1, 6), random.integers(1, 400)
    numbers = np.round(random.normal(size=(events, width)) * 10.0 ** random.integers(-1, 5, width), random.integers(5))
    separator, named = random.choice([",", ";", "\t", "|", " ", ", "]), random.random() < 0.8
    mark, quote = "," if separator in ";\t" and random.random() < 0.5 else ".", random.choice(["", "", '"'])
    # Without a name, 1,5 is just as well two columns.
    named |= width == 1 and mark == ","
    form = random.choice(["{!r}", "{:.10g}", "{:.12e}", "{:.4f}"])
    names = [f"{random.choice(['pt', 'Jet_Eta', 'mass'])}{at}" for at in range(width)] if named else []
    rows = [[form.format(value).replace(".", mark) for value in row] for row in numbers.tolist()]
    if named and random.random() < 0.3:
        at = random.integers(width + 1)
        rows = [[*row[:at], random.choice(["ok", "run_7", "L1_Mu22"]), *row[at:]] for row in rows]
        rows.insert(0, [*names[:at], "note", *names[at:]])
    elif named:
        rows.insert(0, names)
    lines = [separator.join(f"{quote}{cell}{quote}" for cell in row) for row in rows]
    for extra in ("", "# a comment", separator.strip() * (len(rows[0]) - 1)):
        if random.random() < 0.3:
            lines.insert(random.integers(1, len(lines) + 1), extra)
    if named and random.random() < 0.3:
        lines = [random.choice(["Results", "Run 7 of the zero-bias stream today", "# saved by me"]), "", *lines]
    text = random.choice(["\n", "\r\n", "\r"]).join(lines) + random.choice(["", "\n"])
    content = text.encode(random.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return names, numbers, gzip.compress(content) if random.random() < 0.1 else content


def test_a_table_saved_in_any_ordinary_way_reads_back_equal_or_is_refused(tmp_path):
    refused = 0
    for seed in range(300):
        names, numbers, content = ordinary_table(np.random.default_rng(seed))
        try:
            titles, rows = read(tmp_path, content)
        except InputError:
            refused += 1
            continue
        assert rows == numbers.tolist() and titles == (names or titles), (seed, content[:200])
    assert refused < 10


def test_susy_gives_the_same_seven_features_from_the_uci_file_and_from_named_columns(shared_data, tmp_path):
    uci = shared_data / "susy" / "susy.csv.gz"
    rows = np.loadtxt(uci, delimiter=",")
    names = (
        "class,lepton 1 pT,lepton 1 eta,lepton 1 phi,lepton 2 pT,lepton 2 eta,lepton 2 phi,missing energy magnitude,"
        "missing energy phi,MET_rel,axial MET,M_R,M_TR_2,R,MT2,S_R,M_Delta_R,dPhi_r_b,cos(theta_r1)"
    )
    np.savetxt(tmp_path / "named.csv", rows, delimiter=",", header=names)
    shuffled = dict(reversed(list(zip(names.split(","), rows.T, strict=True))))
    parquet.write_table(pyarrow.table(shuffled), tmp_path / "named.parquet", row_group_size=3000)
    for file in (uci, tmp_path / "named.csv", tmp_path / "named.parquet"):
        found = labelled_samples([file])
        assert (found.columns, found.momenta) == (SUSY_COLUMNS, (0, 2))
        for label, sample in enumerate((found.background, found.signal)):
            assert np.array_equal(values(sample), rows[rows[:, 0] == label][:, [1, 2, 4, 5, 7, 12, 16]])


def test_other_tables_give_every_column_but_the_label_and_the_weight(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("Jet PT,y,Weight,Label\n30,1.5,1,0\n40,2.5,2,TRUE\n")
    found = labelled_samples([path])
    assert (found.columns, found.momenta, values(found.signal).tolist()) == (("Jet PT", "y"), (0,), [[40, 2.5]])
    assert values(labelled_samples([path], ["Y", "jet_pt"]).background).tolist() == [[1.5, 30]]
    with pytest.raises(InputError, match="Weight of event 1 is 2; a label is 0"):
        labelled_samples([path], label="weight")


def test_a_missing_extra_is_named():
    with pytest.raises(InputError, match=r"extra qtrigger\[dask\]"):
        require("qtrigger.absent", "dask")
