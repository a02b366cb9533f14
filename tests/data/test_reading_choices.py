import csv

import pandas as pd
import pytest

from thorndike.core import InputError
from thorndike.studies import read_choices

CLEAN = "id,choice,reward\n007,left,0.5\nNA,right,1\n007,right,-2.25\n007,,\nNA,left,0\n"


def read(source):
    return read_choices(source, "id", "choice", "reward")


def assert_clean(choices):
    assert choices.subjects == ("007", "NA")
    assert [action.lower().rstrip(".") for action in choices.actions] == ["left", "right"]
    assert choices.action.tolist() == [0, 1, 1, 0]
    assert choices.reward.tolist() == [0.5, -2.25, 1, 0]
    assert choices.skipped == 1


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", " , ").replace("id", " ID").replace("007 , left", "007,LEFT").encode(),
        ("Étude des oiseaux, 2024; choice data\n\n" + CLEAN.replace("\n", "\n,,\n\n")).encode(
            "cp1252"
        ),
        CLEAN.replace("NA,right", "NA,right.").replace("NA,left", "NA,ｌｅｆｔ\u200b").encode(),
        CLEAN.replace("0.5", '"0,5"').replace("-2.25", '"−2,25"').encode(),
        CLEAN.replace("007,,", "id,choice,reward\n007,NaN,0").encode(),
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    (tmp_path / "data.csv").write_bytes(content)
    assert_clean(read(tmp_path / "data.csv"))


@pytest.mark.parametrize(
    ("name", "encoding"), [("Seë Nôfä-Luçtôgâ", "utf-8"), ("擦堪甫赫", "utf-8"), ("Zoë", "cp1252")]
)
def test_names_keep_their_letters(tmp_path, name, encoding):
    (tmp_path / "data.csv").write_bytes(CLEAN.replace("007", name).encode(encoding))
    assert read(tmp_path / "data.csv").subjects[0] == name


def test_workbooks_parquet_and_frames(tmp_path):
    pytest.importorskip("openpyxl")
    (tmp_path / "data.csv").write_text(CLEAN)
    frame = pd.read_csv(
        tmp_path / "data.csv", dtype={"id": str}, keep_default_na=False, na_values=""
    )
    frame.to_parquet(tmp_path / "data.parquet")
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, startrow=3, index=False)
    for source in (frame, tmp_path / "data.parquet", tmp_path / "data.xlsx"):
        assert_clean(read(source))


def test_numbers_are_the_same_choice_however_written(tmp_path):
    (tmp_path / "data.csv").write_text("id;choice;reward\na;10;1.234,5\na;2,0;1.000\na;02;TRUE\n")
    choices = read(tmp_path / "data.csv")
    assert (choices.actions, choices.action.tolist()) == (("2", "10"), [1, 0, 0])
    assert choices.reward.tolist() == [1234.5, 1000, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("choice", "response"), "Choose from: id, response, reward"),
        (CLEAN.replace("-2.25", "lots"), "row 4, column 'reward': 'lots' is not a number"),
        (CLEAN.replace("-2.25", "inf"), "row 4"),
        (CLEAN.replace("0.5", "0,5"), "row 2 has 4 cells"),
        (CLEAN.replace("0.5", '"0,5"'), "mixes decimal points and commas"),
        (CLEAN.replace("0.5", '"1,500"').replace("-2.25", "2"), "row 2.*thousands"),
        (CLEAN.replace("NA,left", ",left"), "row 6, column 'id'"),
        (CLEAN.replace("NA,left", "na,left"), "may or may not be 'NA'"),
        (CLEAN.replace("reward\n", "reward,choice\n"), "columns 2 and 4"),
        (CLEAN.replace("right", "left"), "holds 1 different"),
        ("id,choice,reward\n", "no row has"),
        ("", "unknown column"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "data.csv")


@pytest.mark.parametrize("name", ["absent.csv", "broken.xlsx", "broken.parquet"])
def test_an_unreadable_file_is_named(tmp_path, name):
    if name.startswith("broken"):
        (tmp_path / name).write_text(CLEAN)
    with pytest.raises(InputError, match="cannot read"):
        read(tmp_path / name)


def test_an_error_with_no_errno_is_still_explained(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("the share went away")

    (tmp_path / "data.csv").write_text(CLEAN)
    monkeypatch.setattr("pathlib.Path.read_bytes", fail)
    with pytest.raises(InputError, match="the share went away"):
        read(tmp_path / "data.csv")


@pytest.mark.parametrize("names", [["null", "NA", "."], ["1", "1.0", "01"], ["a", "A", "a."]])
def test_an_action_that_is_named_is_never_missed_or_merged(names):
    table = pd.DataFrame({"id": 1, "choice": [*names[::-1], "", "n/a"], "reward": 1})
    choices = read_choices(table, "id", "choice", "reward", offered=["choice"], actions=names)
    assert choices.action.tolist() == [2, 1, 0]
    assert choices.skipped == 2


def test_a_choice_between_two_named_actions_is_refused():
    table = pd.DataFrame({"id": 1, "choice": ["ab", "AB", "Ab"], "reward": 1})
    with pytest.raises(InputError, match=r"row 3.*'ab' or 'AB'"):
        read_choices(table, "id", "choice", "reward", actions=["ab", "AB"])


def test_a_very_long_cell_is_read(tmp_path):
    limit = csv.field_size_limit()
    track = '"' + "1, " * limit + '"'
    text = CLEAN.replace("reward", "reward,track").replace("0.5", f"0.5,{track}")
    (tmp_path / "data.csv").write_text(text)
    assert_clean(read(tmp_path / "data.csv"))
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("ending", ["", "\n", "\n" + "007,left,1,\n" * 20_000], ids=len)
def test_a_quote_that_would_swallow_the_rest_is_refused(tmp_path, ending):
    text = 'id,choice,reward,note\n1,a,0,"two\nlines"\n1,b,1,"oops\n1,a,1,' + ending
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match="row 4 opens a quote"):
        read(tmp_path / "data.csv")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("padded", [[1], [1, 2, 3], [4]])
def test_rows_may_end_in_any_number_of_empty_cells(tmp_path, separator, padded):
    lines = ["id,key,food,note", "1,L,1,", "1,R,0,slow", "1,L,1,", ""]
    text = "\n".join(line + "," * 9 * (n in padded) for n, line in enumerate(lines))
    (tmp_path / "t.csv").write_text(text.replace(",", separator))
    assert read_choices(tmp_path / "t.csv", "id", "key", "food").reward.tolist() == [1, 0, 1]
