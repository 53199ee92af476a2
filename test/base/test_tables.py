import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scream_ros.errors import ScreamError
from scream_ros.tables import read_table

CLEAN = "time,force\n0,1.5\n0.5,-2.25\n1,0.001\n"
SAME = {
    "clean": CLEAN,
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'time,force\n0,"1,5"\n"0,5","-2,25"\n1,"0,001"\n',
    "tabs": CLEAN.replace(",", "\t"),
    "numpy.savetxt": "# " + CLEAN.replace(",", "  "),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.upper(),
    "titles": "Shaker run 3\nRate,2\nSite,Lab\n\n" + CLEAN,
    "units": CLEAN.replace("force\n", "force\ns,N\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "spare commas": CLEAN.replace("\n", ", \n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "remarks": CLEAN.replace("1,0.001", "# 2 s, paused\ntime,force\n1,1e-3") + "End of log\n",
    "a column of words": "time,mode,force\n0,on,1.5\n0.5,on,-2.25\n1,off,0.001\n",
    "milliseconds in a row of units": "Time,force\n[ms],[N]\n0,1.5\n500,-2.25\n1000,0.001\n",
    "milliseconds": "Time (ms),force\n0,1.5\n500,−2.25\n1000,0.001\n",
}


@pytest.fixture
def table_of(tmp_path):
    def read(text):
        (tmp_path / "log.csv").write_bytes(text.encode())
        return read_table(tmp_path / "log.csv")

    return read


@pytest.mark.parametrize("form", SAME)
def test_every_way_of_saving_gives_the_same_numbers(table_of, form):
    table = table_of(SAME[form])
    assert_allclose(table.time(), [0, 0.5, 1])
    assert_array_equal(table.column("force"), [1.5, -2.25, 0.001])


def test_plotjuggler_gives_each_topic_its_own_rows(table_of):
    table = table_of("__time,/js/a/position,/cmd/data[0]\n1.0,0.1,\n1.1,,7\n1.2,0.3,N/A\n")
    assert_array_equal(table.time(), [1.0, 1.1, 1.2])
    assert_array_equal(table.column("/js/a/position"), [0.1, np.nan, 0.3])
    assert_array_equal(table.column("/cmd/data[0]"), [np.nan, 7, np.nan])


def test_names_that_differ_only_in_case_stay_apart(table_of):
    table = table_of("t,T\n0,20\n1,21\n")
    assert_array_equal(table.column("T"), [20, 21])
    assert_array_equal(table.time(), [0, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no numbers"),
        ("0,1\n1,2\n", "needs a row of column names"),
        ("time,load\n0,1\n", "no column named 'force' among time, load"),
        ("time,force,force\n0,1,2\n", "several columns named 'force'"),
        ("time,force\n0,1\n1,2 N\n", "line 3: '2 N' under 'force' is not a plain number"),
        ('time,force\n0,"1,234"\n', "line 2: '1,234'"),
        ("force,time\n1,0\n#DIV/0!,1\n", "line 3: '#DIV/0!'"),
        ("time;force\n0,5;1.234\n", "line 2: '1.234'"),
        ("time,force\n0,1\n0,5,2,5\n", "line 3 has more numbers"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(table_of, text, message):
    with pytest.raises(ScreamError, match=message):
        table_of(text).column("force")


def test_a_missing_or_binary_file_is_one_line(tmp_path):
    with pytest.raises(ScreamError, match="No such file"):
        read_table(tmp_path / "log.csv")
    (tmp_path / "log.xlsx").write_bytes(b"PK\x03\x04\xff\xfe")
    with pytest.raises(ScreamError, match="not a CSV file"):
        read_table(tmp_path / "log.xlsx")


def test_a_real_log_reads_as_numpy_reads_it(shared_data):
    path = shared_data / "logs" / "dfki_double_pendulum_excitation.csv"
    assert_array_equal(read_table(path).values, np.loadtxt(path, delimiter=",", skiprows=1))
