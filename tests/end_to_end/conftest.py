import pytest

from tests.commands import SMALL_MEMBER, train
from tests.shops import write_table

MEMBERS = [
    SMALL_MEMBER | {"trials": 2},
    {"backbone": "dinov2-small", "size": 56, "head": "logistic", "trials": 0},
]


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A folder whose catalog.csv is the champion of the default name."""
    folder = tmp_path_factory.mktemp("shop")
    table = write_table(folder, {"hat": 16, "shirt": 16, "shoe": 16, "bag": 1})
    train(folder, "lookalike", table, members=MEMBERS)
    return folder
