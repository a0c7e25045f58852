from hypothesis import given
from hypothesis import strategies as st

from lookalike.catalog.corrections import Correction, read_corrections, write_corrections
from lookalike.catalog.products import STYLE
from tests.shops import read, write_table


def test_a_correction_holds_until_the_export_changes_its_cell(tmp_path):
    table, file = write_table(tmp_path, {"hat": 4, "shoe": 4}), tmp_path / "corrections.csv"
    table.write_text(table.read_text().replace("title", "Colour"))
    corrections = [
        Correction("hat-0", "Label", "HAT", "shoe"),
        Correction("hat-1", "label", "shirt", "shoe"),
        Correction("hat-2", "colour", "A hat", "=Red"),
        Correction("hat-2", "buy price", "", "3"),
        Correction("shoe-0", STYLE, "", "runner"),
        Correction("gone", "label", "hat", "shoe"),
    ]
    write_corrections(file, corrections)
    catalog = read(table, corrections=str(file))
    products = {product.id: product for product in catalog.products}
    assert [problem.kind for problem in catalog.problems] == ["unused correction"] * 2
    assert [products[f"hat-{n}"].label for n in range(2)] == ["shoe", "hat"]
    assert (products["hat-2"].attributes, products["hat-2"].reviewed) == (
        {"Colour": "=Red"},
        ("Colour",),
    )
    assert products["shoe-0"].style == "runner"
    assert "'=Red" in file.read_text()


def test_a_correction_survives_a_spreadsheet_and_merged_labels(tmp_path):
    table, file = write_table(tmp_path, {"hat": 4, "shoe": 4}), tmp_path / "corrections.csv"
    table.write_text(table.read_text().replace("hat-0,", "007,"))
    file.write_text("ID;Column;Was;Value\n7;label;hat;shoe\n")
    catalog = read(table, corrections=str(file), merge_labels={"headwear": ["hat"]})
    assert {p.id: p.label for p in catalog.products}.items() >= {
        "007": "shoe",
        "hat-1": "headwear",
    }.items()


CELL = st.text('ab é,;"=+-@', max_size=6).map(str.strip)


@given(
    st.lists(
        st.builds(
            Correction,
            CELL.filter(bool),
            CELL,
            CELL,
            CELL,
            st.sampled_from([(), (("Note", "ok"),)]),
        ),
        max_size=5,
    )
)
def test_corrections_are_read_as_they_were_written(tmp_path_factory, corrections):
    write_corrections(file := tmp_path_factory.mktemp("written") / "corrections.csv", corrections)
    assert read_corrections(str(file)) == corrections
