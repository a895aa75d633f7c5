import datetime
import random

import openpyxl
import pytest
from numpy.testing import assert_array_equal
from openpyxl.chart import BarChart

from bayescheck.errors import InputError
from bayescheck.files.table import Options, read_data, read_inputs
from bayescheck.tables.columns import Category

VALUES = [[1, 2.5], [2.25, -3], [30, 0.004], [4, 1500.5]]
CLEAN = "time,speed\n1,2.5\n2.25,-3\n30,0.004\n4,1500.5\n"
BODY = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def reader(content, x=(), y=None, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_data(path, x, y, Options(**options), print)

    return reader


def with_column(cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, CLEAN.splitlines(), strict=True))


NAMED = {
    "clean": CLEAN,
    "no final newline": CLEAN.strip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows text": with_column(["Ort", "Köln", "Gießen", "München", "Fürth"]).encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs, decimal commas": GERMAN.replace(";", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons, decimal commas": GERMAN,
    "Excel's sep line": "sep=;\n" + GERMAN,
    "quoted decimal commas": "".join(f'"{line}"\n' for line in GERMAN.replace(";", '","').split()),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "".join("{:>8}{:>10}  \n".format(*line.split(",")) for line in CLEAN.split()),
    "numpy.savetxt": "# " + CLEAN.replace(",", " "),
    "numpy.savetxt, commas": "# " + CLEAN,
    "spaces after commas": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("time,speed", " TIME , Speed"),
    "title": "Results of run 3\n\n" + CLEAN,
    "title with a date": "Exported,2024-05-01\nBy,the lab\n,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data only": "time,speed\n" + BODY.replace("\n", ",\n"),
    "unused text": with_column(["note", "'tis", '"a, b"', "#3", '"two\nlines"']),
    "NUL in unused text": with_column(["note", "a\0b", *["some more words here"] * 3]),
    "index column": with_column(["", 0, 1, 2, 3]),
    "notation": CLEAN.replace("-3", "−3").replace("0.004", "4E-3").replace("30", "+30"),
}


@pytest.mark.parametrize("form", NAMED)
def test_a_saved_form_reads_like_the_clean_file(read, form):
    table = read(NAMED[form], ["time"], "speed")
    assert_array_equal(table.values, VALUES)
    assert [name.lower() for name in table.names] == ["time", "speed"]


@pytest.mark.parametrize(
    "content", [BODY, BODY.encode("utf-8-sig"), GERMAN.partition("\n")[2], BODY.replace(",", "  ")]
)
def test_the_first_row_of_a_file_without_a_header_is_data(read, content):
    table = read(content)
    assert_array_equal(table.values, VALUES)
    assert "no header" in table.account


@pytest.mark.parametrize("seed", range(150))
def test_random_resavings_are_read_rightly(read, seed):
    rng = random.Random(seed)
    separator, digits = rng.choice(",;\t "), rng.choice([0, 1, 2, 5])
    values = [
        [round(rng.uniform(-2e3, 2e3), digits) for _ in "xy"] for _ in range(rng.randint(3, 30))
    ]
    mark = rng.choice(".,") if separator in ";\t" else "."
    lines = [separator.join(f"{v:.{digits}f}".replace(".", mark) for v in row) for row in values]
    if rng.random() < 0.7:
        lines[:0] = [*rng.choice([[], ["Title"], ["Title", ""]]), f"a{separator}b"]
    lines.insert(rng.randint(0, len(lines)), "")
    content = (
        rng.choice(["\n", "\r\n"]).join(lines).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    )
    assert_array_equal(read(content).values, values)


def test_columns_by_name_or_position(read):
    content = "a,b,2020,d\n1,2,3,4\n5,6,7,8\n"
    table = read(content, ["d,1", "2020"], "2", header=1)
    assert_array_equal(table.values, [[4, 1, 3, 2], [8, 5, 7, 6]])
    assert table.names == ["d", "a", "2020", "b"]
    assert read(CLEAN, y="time").names == ["speed", "time"]


@pytest.mark.parametrize(
    ("content", "x", "message"),
    [
        (CLEAN, "when", "no column 'when'.*1 'time', 2 'speed'"),
        (CLEAN, "3", "no column '3'"),
        ("a,b,c\n1,2,3\n", None, "--x and --y.*3 'c'"),
        ("a,A \n1,2\n", "a ", "several columns"),
        ("a,b\nr1,1,2\nr2,3,4\n", "a", "row 2 has 3 fields, but the header in row 1 has 2"),
        (CLEAN + "5,6,5\n", None, "row 6 has 3 fields"),
        (CLEAN + "5,\n", None, "row 6, column 'speed' is empty"),
        (CLEAN + "5\n", None, "row 6, column 'speed' is empty"),
        (CLEAN + "Total,7\n", None, "row 6, column 'time' holds 'Total'"),
        (CLEAN + "5,nan\n", None, "row 6, column 'speed' holds 'nan'"),
        (CLEAN + "5,1e999\n", None, "not a finite number"),
        (CLEAN + "2020_01,1\n", None, "holds '2020_01'"),
        ("1,NA\n" + BODY, None, "row 1, column 2 holds 'NA'"),
        ("a,b\nn/a,n/a\n" + BODY, None, "row 2, column 'a' holds 'n/a'"),
        ("a,b\n5%,6%\n" + BODY, None, "row 2, column 'a' holds '5%'"),
        ('a,b\n"1,200","3,400"\n5,6\n', None, "may be a decimal mark or may group thousands"),
        ("a;b\n1.200;3\n5;6.400\n", None, "may be a decimal mark"),
        (GERMAN + "1.200;3\n", None, "row 6, column 'time' holds '1.200', but the decimal mark"),
        (CLEAN + '"1,200.5",3\n', None, "without grouping"),
        ('a,b,c\n1,2,"open\n3,4,x\n5,6,y\n', "a", "quotation mark"),
        ("n,a,b\np,1,2\nq,3,4\nTotal,4,6\n,,\n", "a", "last row is labelled 'Total'"),
        ("a b\n1 2\n3\n5 6\n", None, "row 3 has 1 fields"),
        ("a\n1\n2\n", None, "only one column"),
        ("a,b\n", None, "no rows of numbers"),
        ("", None, "no rows of numbers|not a text file"),
        (bytes(range(256)) * 9, None, "not a text file"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_a_refusal_names_its_cause(read, content, x, message):
    with pytest.raises(ValueError, match=f"Cannot read .*data.csv: .*({message})"):
        read(content, [x] if x else [], "b" if x == "a" else None)


def test_faults_far_into_a_file_are_found(read):
    for row, message in [("1,2,3", "row 4002 has 3 fields"), ("1,x", "row 4002, column 'speed'")]:
        with pytest.raises(ValueError, match=message):
            read("time,speed\n" + BODY * 1000 + row)


def test_options_override_the_rules(read):
    assert read('a,b\n"1,200",3\n5,6\n', decimal=",").values[0, 0] == 1.2
    assert_array_equal(read("A title\n" + BODY, header=0).values, VALUES)
    assert_array_equal(read("2019,2020\n" + BODY, header=1).values, VALUES)
    assert_array_equal(read(GERMAN.replace(";", " "), separator=" ").values, VALUES)


def test_dropped_rows_are_counted(read):
    table = read(CLEAN + "5,\n\nNA,3\nTotal,9\n", drop_missing=True)
    assert_array_equal(table.values, VALUES)
    assert table.dropped == 3
    assert "non-numeric value: 3" in table.account
    with pytest.raises(ValueError, match="decimal mark"):
        read(CLEAN + '"5,5",1\n', drop_missing=True)


def test_workbooks(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Nothing here"])
    sheet = book.create_sheet("Run 1")
    for row in [[], [None, "A title"], [None, "Time", "Speed", "Day"]]:
        sheet.append(row)
    for time, speed in VALUES:
        sheet.append([None, time, str(speed), datetime.date(2024, 1, 2)])
    book.save(tmp_path / "saved.xlsx")
    content = (tmp_path / "saved.xlsx").read_bytes()
    assert_array_equal(read(content, ["time"], "3", "a.xlsx", sheet="Run 1").values, VALUES)
    assert read(content, ["day"], "speed", "a.xlsx", sheet="Run 1").texts == {0: ["2024-01-02"]}
    with pytest.raises(ValueError, match=r"no sheet 'x', only .*Run 1"):
        read(content, name="a.xlsx", sheet="x")
    with pytest.raises(ValueError, match="not a readable workbook"):
        read(CLEAN, name="a.xlsx")


@pytest.mark.parametrize(
    "content", ["1.5\n2\n", "when\n1.5\n2\n", "id,Time\na,1.5\nb,2\n", "id;time\na;1,5\nb;2\n"]
)
def test_new_inputs(tmp_path, content):
    (tmp_path / "new.csv").write_text(content)
    assert_array_equal(read_inputs(tmp_path / "new.csv", ["time"], Options()).values, [[1.5], [2]])


def test_several_new_inputs_are_matched_by_name_and_never_guessed(tmp_path):
    (tmp_path / "new.csv").write_text("b,a\n1,2\n")
    assert_array_equal(read_inputs(tmp_path / "new.csv", ["a", "b"], Options()).values, [[2, 1]])
    with pytest.raises(ValueError, match="no column 'c'"):
        read_inputs(tmp_path / "new.csv", ["a", "c"], Options())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "names", [["Größe", "Länge"], ["T (°C)", "y"], ["µm", "€"], ["año", "température"]]
)
def test_names_survive_each_common_encoding(read, names, encoding):
    assert read((",".join(names) + "\n" + BODY).encode(encoding)).names == names


def test_any_other_encoding_can_be_named(read):
    content = ("時間,速度\n" + BODY).encode("shift_jis")
    assert read(content, encoding="shift_jis").names == ["時間", "速度"]
    with pytest.raises(ValueError, match="no text encoding 'klingon'"):
        read(content, encoding="klingon")


def test_a_minus_sign_after_much_plain_text(read):
    assert read("x,y\n" + "1.5,2.5\n" * 40_000 + "1,−7\n").values[-1, 1] == -7


def test_a_long_unused_cell(read):
    table = read(with_column(["note", "a" * 140_000, "b", "c", "d"]), ["time"], "speed")
    assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    "words", [["north", "south", "east", "north"], ["True", "False", "True", "True"]]
)
def test_a_column_of_words_is_never_dropped_as_missing(read, words):
    for drop in (False, True):
        table = read(with_column(["side", *words]), ["side"], "speed", drop_missing=drop)
        assert [table.cells(row)[0] for row in range(4)] == words
        with pytest.raises(ValueError, match="'side' must be a quantity") as refusal:
            read(with_column(["side", *words]), ["speed"], "side", drop_missing=drop)
        assert "--drop-missing" not in str(refusal.value)


def saved(book, tmp_path):
    book.save(tmp_path / "saved.xlsx")
    return (tmp_path / "saved.xlsx").read_bytes()


@pytest.mark.parametrize("place", [1, 3])
def test_a_workbooks_errors_are_named_or_counted(read, tmp_path, place):
    book, rows = openpyxl.Workbook(), [["time", "speed"], *VALUES]
    for row in [*rows[:place], ["#N/A", "#DIV/0!"], *rows[place:]]:
        book.active.append(row)
    with pytest.raises(ValueError, match=f"row {place + 1}, column 'time' holds '#N/A'"):
        read(saved(book, tmp_path), name="a.xlsx")
    assert read(saved(book, tmp_path), name="a.xlsx", drop_missing=True).dropped == 1


def test_the_first_visible_worksheet_is_read(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([9, 9])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("Data")
    for row in VALUES:
        sheet.append(row)
    book.create_chartsheet("Chart", 0).add_chart(BarChart())
    book.active = sheet
    assert_array_equal(read(saved(book, tmp_path), name="a.xlsx").values, VALUES)


@pytest.mark.parametrize("row_count", [10, 20_000])
def test_windows_1252_levels_are_never_merged(read, row_count):
    content = ("g,y\n" + "plain,1.5\n" * row_count + "Bö,2\nBä,3\n").encode("cp1252")
    expected = {0: ["plain", "Bö", "Bä"]}
    assert read(content, encoding="cp1252").texts == expected
    if len(content) < 65_536:
        assert read(content).texts == expected
    else:
        with pytest.raises(InputError, match=r"B\\xf6.* not valid utf-8. Give --encoding.*cp1252"):
            read(content)


def test_wrong_encoding_option_is_refused(read):
    with pytest.raises(InputError, match="not valid utf-8"):
        read(("Größe,y\n" + BODY).encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("padding", range(5))
def test_utf8_character_may_straddle_the_end_of_the_sample(read, padding):
    assert read("g" * padding + "g,y\n" + "€,1\n" * 20_000).texts == {0: ["€"]}


R_TABLE = '"time" "speed"\n"1" 1 2.5\n"2" 2.25 -3\n"5" 30 0.004\n"7" 4 1500.5\n'


@pytest.mark.parametrize(
    "content",
    [
        R_TABLE,
        R_TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        R_TABLE.replace(" ", "\t"),
        R_TABLE.replace(" ", ","),
        R_TABLE.replace(" ", ";").replace(".", ","),
        R_TABLE.replace('"1"', '"Mazda RX4"').replace('"2"', r'"5\" disk, old"'),
    ],
)
def test_r_write_table_is_read_without_its_row_names(read, content):
    for x, y in [([], None), (["time"], "speed"), (["1"], "2")]:
        table = read(content, x, y)
        assert_array_equal(table.values, VALUES)
        assert table.names == ["time", "speed"]


def test_r_write_table_with_categories_and_missing_values(read, tmp_path):
    rows = "".join(f'"{row}" "a b" {row}\n' for row in range(3, 9000))
    table = read(f'"g" "y"\n"1" "c\\d" 1\n"2" NA 2\n{rows}', drop_missing=True)
    assert (table.texts, table.dropped, len(table.values)) == ({0: ["c\\d", "a b"]}, 1, 8998)
    (tmp_path / "new.txt").write_text('"g"\n"1" "a b"\n')
    new = read_inputs(tmp_path / "new.txt", ["g"], Options(), [Category(("a b",))])
    assert new.cells(0) == ["a b"]


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1,2,5\n2,3,5\n3,4,5\n",
        '"x","y"\n1,2,5\n2,3,5\n',
        '"x","y"\n"1","2","5"\n"2","3","5"\n',
        '"x","y"\n"a",2,5\n"a",3,5\n',
        '"x","y"\n"a",2,5\n"b",3\n',
    ],
)
def test_short_header_without_r_quoting_is_refused(read, content):
    with pytest.raises(InputError, match="row 2 has 3 fields"):
        read(content)


@pytest.mark.parametrize("first_rows", [[], [["Read me"]], [["Version", 2], ["Year", 2024]]])
def test_error_on_the_first_sheet_names_the_others(read, tmp_path, first_rows):
    book = openpyxl.Workbook()
    for row in first_rows:
        book.active.append(row)
    book.create_sheet("Notes")
    sheet = book.create_sheet("Run 1")
    for row in [["time", "speed"], *VALUES]:
        sheet.append(row)
    with pytest.raises(InputError, match=r"sheet, 'Sheet'.* also has 'Notes', 'Run 1'.*--sheet"):
        read(saved(book, tmp_path), ["time"], "speed", "a.xlsx")


def test_separator_directive_is_not_a_header(read):
    table = read("sep=,\n" + BODY)
    assert_array_equal(table.values, VALUES)
    assert table.names == ["column 1", "column 2"]


def test_thousands_grouped_by_no_break_spaces_are_named(read):
    with pytest.raises(InputError, match="without grouping"):
        read("x;y\n1\xa0896;12\n1\xa0900;11\n")
