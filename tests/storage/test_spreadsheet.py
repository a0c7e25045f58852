import csv

from lookalike.storage.spreadsheet import write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["a", "b", "c"], [{"a": "=1+1", "b": -0.5, "c": "x,\ny"}])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["a", "b", "c"], ["'=1+1", "-0.5", "x,\ny"]]
