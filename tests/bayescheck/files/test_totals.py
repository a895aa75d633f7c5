import numpy as np
import pytest

from bayescheck.errors import InputError
from bayescheck.files.table import Options, read_data

SALES = "shop,x,y\nNord,12,30.5\nSüd,7,21.25\nOst,20,48\nWest,9,19.5\nMitte,14,33\n"


@pytest.fixture
def read(tmp_path):
    def read_content(content, x="x", **options):
        (tmp_path / "data.csv").write_text(content, encoding="utf-8")
        return read_data(tmp_path / "data.csv", [x], "y", Options(**options), print)

    return read_content


@pytest.mark.parametrize(
    "last_rows",
    [
        "Gesamt,62,152.25",
        "合計,62,152.25\n,,\n",
        "Итого,62,152.3",
        "Summe,12.4,152.25",
        "Moyenne,12.4,30.45",
        "Summe,62,152.25\nMittel,12.4,30.45\nStdabw,5.03,11.4",
        ",62,152.25",
    ],
)
def test_summary_row_is_refused_in_any_language(read, last_rows):
    with pytest.raises(InputError, match=r"row 7.* holds the total or the mean"):
        read(SALES + last_rows)


def test_total_is_refused_when_its_label_is_in_a_used_category(read):
    with pytest.raises(InputError, match="row 6, labelled 'Gesamt', holds the total"):
        read("g,y\na,1\nb,3\na,2\nb,5\nGesamt,11\n", x="g")


@pytest.mark.parametrize("total", ["Gesamt,62,162.25", "Gesamt,62,152.25"])
def test_total_is_refused_when_rows_are_dropped(read, total):
    with pytest.raises(InputError, match="labelled 'Gesamt'"):
        read(f"{SALES}Neu,,10\n{total}\nQuelle: Kasse,,\n", drop_missing=True)


@pytest.mark.parametrize("row_count", [3, 30, 498, 3000])
def test_total_of_unrounded_values_is_refused(read, row_count):
    values = np.random.default_rng(row_count).gamma(3, 10, size=(row_count, 2))
    lines = [f"r{index},{x:.1f},{y:.2f}" for index, (x, y) in enumerate(values)]
    total = "Totaal,{:.1f},{:.2f}".format(*values.sum(axis=0))
    with pytest.raises(InputError, match=f"row {row_count + 2}, labelled 'Totaal'"):
        read("\n".join(["id,x,y", *lines, total]))


@pytest.mark.parametrize(
    "content",
    [
        SALES + "Berlin,61,140",
        "x,y\n1,2\n2,4\n3,6",
        "x,y\n10,100\n20,200\n30,300",
        "id,x,y\na,1,2.1\nb,2,3.9\nc,3,6.2",
        "id,x,y\na,-1,3\nb,1,5\nc,-1,2\nd,1,6\ncentre,0,4",
        "id,x,y\na,0,0\nb,0,0\nc,5,7\nd,5,7",
        "x,y\n1,1\n2,1\n3,2\n4,4\n5,8\n6,16",
        "id,x,y\na,1,1e150\nb,2,1e-150\nc,7,1e150",
    ],
)
def test_coincidence_is_not_refused(read, content):
    assert len(read(content).values) == content.count("\n")
