from riverceval.reports.formats.text import table_lines
from riverceval.reports.report import Table

TABLE = Table(
    "", ["name", "F1", "cost"], [["並行処理", "50%", "$1.00"], ["cafe\u0301", "7%", "$0.25"], ["floor", "1%", ""]]
)


def test_wide_characters_take_two_cells_and_combining_marks_none():
    assert table_lines(TABLE) == [
        "name      F1    cost",
        "--------  ----  ------",
        "並行処理  50%   $1.00",
        "cafe\u0301      7%    $0.25",
        "floor     1%",
    ]


def test_columns_that_do_not_fit_go_on_without_the_rows_that_are_empty_there():
    assert table_lines(TABLE, width=20)[5:] == [
        "",
        "name      cost",
        "--------  ------",
        "並行処理  $1.00",
        "cafe\u0301      $0.25",
    ]


def test_a_table_without_a_rule_keeps_each_cell_on_its_line():
    assert table_lines(Table("", ["id", "label"], [["a", "one\ntwo"]]), ruled=False) == ["id  label", "a   one two"]
