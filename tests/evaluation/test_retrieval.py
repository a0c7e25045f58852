from math import log2

import numpy as np
import pytest

from lookalike.errors import LookalikeError
from lookalike.evaluation.judgments import JudgedQuery, read_judgments, read_rankings
from lookalike.evaluation.retrieval import Scored, as_judged, score_rankings
from tests.index.test_product_table import table_of
from tests.releases import product

RED, SHOE = JudgedQuery("red dress", "", ""), JudgedQuery("", "", "007")


def written(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return str(tmp_path / "table.csv")


def test_metrics_are_those_worked_out_by_hand():
    judgments = {RED: {"a": 3, "b": 0.5, "c": 1, "x": 0}, SHOE: {"d": 1}}
    rankings = {RED: ["x", "b", "a", *"1234567", "c"]}
    ndcg = (0.5 / log2(3) + 3 / log2(4)) / (3 + 1 / log2(3) + 0.5 / log2(4))
    expected = {"precision@10": 2 / 10, "recall@10": 2 / 3, "ndcg@10": ndcg, "mrr": 1 / 2}
    metrics = score_rankings("", rankings, judgments).metrics
    assert metrics == pytest.approx({name: own / 2 for name, own in expected.items()}, abs=1e-4)


def test_a_judged_style_counts_once_for_its_first_colour():
    table = table_of([product(0), product(1, style="tee"), product(2, style="tee")])
    assert as_judged({RED: ["0", "2", "1"]}, {RED: {"tee": 1}}, table) == {RED: ["0", "tee", "1"]}


def test_the_interval_and_the_paired_test_are_those_worked_out_by_hand():
    worse, better = (Scored("", {}, {"mrr": np.arange(1, 6) / 10 + gain}) for gain in (0, 0.1))
    half = 2.776 * (0.025 / 5) ** 0.5
    assert worse.interval("mrr") == pytest.approx((0.3 - half, 0.3 + half), abs=1e-3)
    assert better.p_value(worse, "mrr") == pytest.approx(2 / 2**5)
    assert worse.p_value(worse, "mrr") == 1


@pytest.mark.parametrize(
    "text",
    [
        "text,id,result,relevance\nred dress,,a,2\nred dress,,b,0\n,007,c,1\nnone,,a,0\n",
        "Clicks\n\nResult;Relevance;ID;Text\na;1,5;;Red  Dress\n"
        "a;0,5;;red dress\nb;;;red dress\nc;1;007;\n",
    ],
)
def test_judgments_as_people_save_them(tmp_path, text):
    assert read_judgments(written(tmp_path, text)) == {RED: {"a": 2, "b": 0}, SHOE: {"c": 1}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,product\na,b\n", "needs a column `result`"),
        ("text,result,relevance\na,b,high\n", "line 2: relevance 'high' is no number"),
        ("photo,id,result\na.jpg,1,b\n", "line 2: a query is words"),
        ("text,result,relevance\na,b,0\n", "0 queries with a relevant product"),
        ("", "table.csv"),
    ],
)
def test_bad_judgments_name_their_fault(tmp_path, text, message):
    with pytest.raises(LookalikeError, match=message):
        read_judgments(written(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "id,result\n007,a\n007,b\n007,a\n",
        "id,rank,lookalike,photo\n007,10,b,https://shop.example/b.jpg\n007,9,a,\n",
        "id,result,score\n007,b,0.1\n007,a,0.9\n",
    ],
)
def test_another_systems_results_are_put_in_order(tmp_path, text):
    assert read_rankings(written(tmp_path, text)) == {SHOE: ["a", "b"]}
