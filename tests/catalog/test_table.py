import pytest

from lookalike.catalog.reader import read_catalog
from lookalike.config import CatalogConfig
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
    assert table(text, columns=columns).products[0].attributes == {"size": "M"}
    [product] = table(text, columns=columns, show="cost", hide="stock").products
    assert (len(product.photos), product.attributes) == (2, {"cost": "4", "size": "M"})


def test_stray_quotes_lose_no_row_without_a_word(table):
    catalog = table(CLEAN.replace("Café", '"Café'))
    assert (len(catalog.products), catalog.products[0].title) == (4, '"Café hat')
    paired = table(CLEAN.replace("Café", '"Café').replace("£5", '5"'))
    assert "takes in the next 2 lines" in paired.problems[0].problem


def test_hidden_and_private_columns_and_tokens_are_not_kept(table):
    text = "image,name,costprice,back\nhat/0.png,Draft,4,https://shop.test/b?sig=secret"
    [product] = table(text, hide="name", show="back").products
    assert (product.title, product.attributes) == (None, {"back": "https://shop.test/b"})


def kinds(catalog, kind):
    return [problem for problem in catalog.problems if problem.kind == kind]


def test_only_what_shops_show_anyway_is_kept_unasked(table):
    public = ["baseColour", "Price (EUR)", "Größe", "sleeve_length", "Brand name"]
    private = ["buy_price", "Einkaufspreis", "units_sold", "Lieferant", "supplier colour", "x1"]
    catalog = table(f"image,{','.join(public + private)}\nhat/0.png{',v' * 11}")
    assert (list(catalog.products[0].attributes), catalog.private_columns) == (public, private)


def test_a_column_that_is_to_be_learned_is_kept(table, tmp_path):
    table("image,mood,supplier\nhat/0.png,Calm,Acme")
    config = CatalogConfig(source=str(tmp_path / "catalog.csv"))
    assert read_catalog(config, learned=["Mood"]).products[0].attributes == {"mood": "Calm"}


def test_one_stray_byte_is_reported_with_a_cell_that_it_garbles(table, tmp_path):
    (tmp_path / "stray.csv").write_bytes(CLEAN.encode().replace(b"Boot", b"Boot\xa0"))
    [problem] = kinds(read(tmp_path / "stray.csv"), "encoding")
    assert "Windows-1252" in problem.problem and "CafÃ© hat" in problem.problem
    assert not kinds(table(CLEAN), "encoding")


def test_a_link_that_would_run_is_dropped(table):
    links = [
        "javascript:alert(1)",
        "Java\tScript:x",
        "data:text/html;x",
        "/p/1",
        "https://a:b@s.test/",
    ]
    text = "id,image,link,style\n" + "".join(
        f"{n},hat/0.png,{a},{a}\n" for n, a in enumerate(links)
    )
    products = table(text, shop_url="https://shop.test").products
    assert [p.link for p in products] == [None] * 3 + ["https://shop.test/p/1", "https://s.test/"]
    assert [bool(p.attributes) for p in products] == [False] * 3 + [True] * 2


def test_variant_rows_without_photos_give_their_stock_and_price(table):
    text = (
        "id,image,price,Stock\n1,hat/0.png;hat/1.png,,\n1,,10,0\n1,,25,3\n1,,20,1\n"
        "2,hat/2.png,5,sold out\n3,shoe/0.png,5,\n4,shoe/1.png,5,soon\n"
    )
    catalog = table(text)
    assert [(len(p.photos), p.attributes["price"], p.in_stock) for p in catalog.products] == [
        (2, "20", True), (1, "5", False), (1, "5", True), (1, "5", True)
    ]  # fmt: skip
    assert not any(problem.left_out for problem in catalog.problems)
    assert [p.where for p in kinds(catalog, "doubtful cell")] == ["catalog.csv, line 8"]


def test_paths_start_from_the_image_root(table, tmp_path):
    assert len(table("image\n/0.png\n1.png", image_root=str(tmp_path / "hat")).products) == 2
    with pytest.raises(LookalikeError, match="image_root"):
        table("image\n0.png")


def test_keep_matches_any_of_a_cells_values(table):
    text = "id,image,material\n1,hat/0.png,Nylon|Wool\n2,hat/1.png,Nylon"
    assert ids(table(text, keep={"material": "wool"})) == ["1"]


def test_cells_that_a_range_would_miss_are_named(table):
    text = 'id,image,price\n1,hat/0.png,9\n2,hat/1.png,"1,299"\n3,hat/2.png,on request'
    assert [problem.id for problem in kinds(table(text), "not a number")] == ["2", "3"]


def test_classes_that_look_like_one_are_pointed_out(table):
    labels = ["Men's Pants", "men's trousers", "T-Shirts", "Tee", "Dress", "dresses"]
    labels += ["Shirts"] * 20 + ["Skirts", "Shorts", "Women's Pants", "Jackets"] + ["Jacket"] * 9
    text = "id,image,label\n" + "".join(f"{n},hat/0.png,{name}\n" for n, name in enumerate(labels))
    assert {problem.where for problem in kinds(table(text), "similar classes")} == {
        f"class {name}" for name in ("men's trousers", "Tee", "dresses", "Jackets")
    }


def test_a_column_that_looks_like_the_style_is_pointed_out(table):
    rows = (f"{n},hat/0.png,{'ab'[n // 12]},{n % 6},K{n // 3}\n" for n in range(24))
    text = "id,image,label,shelf,ref\n" + "".join(rows)
    assert [problem.where for problem in kinds(table(text), "likely style")] == ["column ref"]
    assert not kinds(table(text, columns={"style": "ref"}), "likely style")
