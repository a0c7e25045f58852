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
    lines = table.read_text().replace("A bag", "<b>A bag</b>").splitlines()
    colours = {"hat": "Red", "shi": "Green", "sho": "Blue", "bag": "", "id,": "colour"}
    # One shoe's colour is left for the shop to fill in.
    cells = ["" if line.startswith("shoe-0,") else colours[line[:3]] for line in lines]
    table.write_text("".join(f"{line},{cell}\n" for line, cell in zip(lines, cells, strict=True)))
    train(folder, "lookalike", table, members=MEMBERS)
    return folder
