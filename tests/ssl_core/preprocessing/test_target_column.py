import pytest

from ssl_core.errors import InputError
from ssl_core.preprocessing.target_column import choose_target


@pytest.fixture
def choose(load):
    def choose(cells, task=None, method="auto"):
        table = load("Title\nx;The Y\n" + "".join(f"{i}.5;{cell}\n" for i, cell in enumerate(cells)))
        target = choose_target(table, "the_y ", task, method)
        return target.task, target.values.astype(object).where(target.values.notna(), None).tolist()

    return choose


@pytest.mark.parametrize(
    ("cells", "task", "values"),
    [
        ([1.5, 2, "", "NA", -1], "regression", [1.5, 2, None, None, -1]),
        ([151, 75, 141, ""], "regression", [151, 75, 141, None]),
        ([-1, 1, ""], "classification", [-1, 1, None]),
        (["Cat", " cat", "Cat", "CAT.", "a  dog", "?"], "classification", [*["Cat"] * 4, "a dog", None]),
        (["AA", "Aa", "aa"], "classification", ["AA", "Aa", "aa"]),
        (["NA", "EU", "None", ""], "classification", ["NA", "EU", "None", None]),
        (["NA", "NA", "NA", "cat", "dog"], "classification", [None, None, None, "cat", "dog"]),
        (["01", "02", "03"], "classification", ["01", "02", "03"]),
        (["Spam", "spam ", "SPAM", "Spam", "ham"], "classification", [*["Spam"] * 4, "ham"]),
        ([1.5, "< 0.5", "≥9", 2, ""], "regression", [1.5, "<0.5", ">9.0", 2, None]),
        ([4.1, -999, 5.3, 9999, 4.8, -999], "regression", [4.1, None, 5.3, None, 4.8, None]),
        ([f"1:{m:02}:30" for m in range(25)], "regression", [3630 + 60 * m for m in range(25)]),
        (["<=50K", ">50K"], "classification", ["<=50K", ">50K"]),
        ([1, 2, "3+"], "classification", ["1", "2", "3+"]),
    ],
)
def test_the_values_decide_the_task(choose, cells, task, values):
    assert choose(cells) == (task, values)


def test_integer_classes_stay_integers(choose):
    assert [type(label) for label in choose([0, 1, ""])[1]] == [int, int, type(None)]


@pytest.mark.parametrize("task", [None, "regression"])
@pytest.mark.parametrize("cell", ["pending", "1.5 mg", "inf", "5%"])
def test_a_blemished_measurement_is_refused_with_its_row(choose, cell, task):
    with pytest.raises(InputError, match=rf"in row 5 \('{cell}'\)"):
        choose([1.5, 2.5, cell, 3.5], task)


def test_an_overflow_among_classes_is_one_of_them(choose):
    assert choose(["a", "1e999", ""]) == ("classification", ["a", "1e999", None])


def test_blemishes_do_not_win_by_their_number(choose):
    with pytest.raises(InputError, match=r"and 45 more.*--missing"):
        choose(["n.d."] * 50 + [1.5, 2])


def test_a_few_integers_ask_for_the_task(choose):
    ratings = [1, 2, 3, 4, 5] * 3
    with pytest.raises(InputError, match="Pass --task"):
        choose(ratings)
    assert choose(ratings, method="mssra")[0] == choose(ratings, "regression")[0] == "regression"
    assert choose(ratings, method="s3vm")[0] == "classification"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["", "?"], "no labels"), (["NA", "NA"], "no labels"), ([3, 3], "Every label"), (["2024-01-05"], "dates")],
)
def test_a_column_that_is_no_target(choose, cells, cause):
    with pytest.raises(InputError, match=cause):
        choose(cells)


def test_only_the_file_may_name_the_target_for_the_user(load):
    arff = "@relation r\n@attribute x real\n@attribute y {1,2,3}\n@data\n1,1\n2,2\n3,3\n"
    assert choose_target(load(arff), None).task == "classification"
    with pytest.raises(InputError, match=r"--target. The most blanks are in 'y'"):
        choose_target(load("x,y\n1,\n2,3\n"), None)
