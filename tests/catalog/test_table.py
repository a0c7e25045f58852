import pytest

from lookalike.errors import LookalikeError
from tests.shops import read, write_folders

CLEAN = """id,image,label,title
0108775015,hat/0.png,Hat,Café hat
NA,hat/1.png,Hat,Crème hat
1e5,shoe/0.png,Shoe,Trainer £5
7,shoe/1.png,Shoe,Boot
"""


@pytest.fixture
def table(tmp_path):
    write_folders(tmp_path, {"hat": 3, "shoe": 3})

    def read_text(text, encoding="utf-8", **settings):
        (tmp_path / "catalog.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "catalog.csv", **{"max_left_out": 0.5} | settings)

    return read_text


def ids(catalog):
    return [product.id for product in catalog.products]


def test_cells_stay_the_strings_they_were(table):
    catalog = table(CLEAN)
    assert ids(catalog) == ["0108775015", "NA", "1e5", "7"]
    assert catalog.products[0].title == "Café hat"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";"), "utf-8"),
        (CLEAN.replace(",", ", "), "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("\n", "\n\n,,,\n"), "utf-8"),
        (CLEAN.replace("\n", ",\n"), "utf-8"),
        (CLEAN.replace("/", "\\"), "utf-8"),
        ("Spring export, by image\n\n" + CLEAN, "utf-8"),
        (CLEAN.replace("id,image,label", " ID ,Image,LABEL"), "utf-8"),
        (CLEAN + "id,image,label,title\n", "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(table, text, encoding):
    assert table(text, encoding).products == table(CLEAN).products


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("8,hat/2.png,Hat, wool,Beanie", "5 cells under 4 columns"),
        ("8,hat/9.png,Hat,", "can't be read"),
        ("8,catalog.csv,Hat,", "not a photo"),
        ("8,,Hat,", "no photo"),
        (",hat/2.png,Hat,", "no id"),
        ("7,hat/2.png,Hat,", "id '7' came before"),
    ],
)
def test_a_bad_row_is_named_and_left_out(table, row, reason):
    catalog = table(CLEAN + row)
    [problem] = [problem for problem in catalog.problems if problem.left_out]
    assert reason in problem.problem
    assert problem.where == "catalog.csv, line 6"
    assert catalog.products == table(CLEAN).products


def test_rows_with_one_id_are_one_product(table):
    catalog = table(CLEAN + "7,shoe/2.png,shoe,\n7,shoe/2.png,,")
    assert [len(product.photos) for product in catalog.products] == [1, 1, 1, 2]
    assert table(CLEAN + "8,hat/2.png,,\n8,hat/1.png,Hat,").products[-1].label == "Hat"


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (CLEAN.replace("image", "pic"), {}, "no column 'image'"),
        (CLEAN, {"columns": {"label": "lable"}}, "Did you mean 'label'"),
        (CLEAN.replace("title", "Label"), {}, "two columns called"),
        (CLEAN.replace(".png", ".jpg"), {}, "4 of the 4 rows"),
        (CLEAN, {"keep": {"label": "bag"}}, "No photos found"),
        ("", {}, "is empty"),
    ],
)
def test_what_cannot_be_read_stops_with_its_cause(table, text, settings, message):
    with pytest.raises(LookalikeError, match=message):
        table(text, **settings)


def test_rows_are_filtered_by_any_column(table):
    assert ids(table(CLEAN, keep={"label": "shoe"}, drop={"id": [7]})) == ["1e5"]


def test_labels_are_merged_and_ignored(table):
    catalog = table(CLEAN, merge_labels={"Headwear": ["hat", "cap"]}, ignore_labels=["SHOE"])
    assert [product.label for product in catalog.products] == ["Headwear", "Headwear", None, None]
    assert "no product has the label 'cap'" in [problem.problem for problem in catalog.problems]


def test_an_unquoted_comma_in_the_last_cell_is_kept_whole_and_named(table):
    catalog = table(CLEAN + "8,hat/2.png,Hat,White, Blue")
    assert (catalog.products[-1].label, catalog.products[-1].title) == ("Hat", "White, Blue")
    assert catalog.problems[0].where == "catalog.csv, line 6"


def test_columns_are_named_shown_and_hidden_by_the_config(table):
    text = "sku,front,back,cost,stock,size\n1,hat/0.png,hat/1.png,4,9,M"
    columns = {"id": "sku", "image": ["front", "back"]}
    assert table(text, columns=columns).products[0].attributes == {"stock": "9", "size": "M"}
    [product] = table(text, columns=columns, show="cost", hide="stock").products
    assert (len(product.photos), product.attributes) == (2, {"cost": "4", "size": "M"})


def test_stray_quotes_lose_no_row_without_a_word(table):
    catalog = table(CLEAN.replace("Café", '"Café'))
    assert (len(catalog.products), catalog.products[0].title) == (4, '"Café hat')
    paired = table(CLEAN.replace("Café", '"Café').replace("£5", '5"'))
    assert "takes in the next 2 lines" in paired.problems[0].problem


def test_hidden_and_private_columns_and_tokens_are_not_kept(table):
    text = "image,name,costprice,costume,back\nhat/0.png,Draft,4,no,https://shop.test/b?sig=secret"
    [product] = table(text, hide="name").products
    assert (product.title, product.attributes) == (
        None,
        {"costume": "no", "back": "https://shop.test/b"},
    )
