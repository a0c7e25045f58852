"""A file of changes, laid over a catalog."""

from dataclasses import replace

import pytest

from lookalike.catalog.changes import apply_changes
from lookalike.config import CatalogConfig
from lookalike.errors import LookalikeError
from lookalike.lifecycle.changes import Changes
from tests.shops import photo, read

EXPORT = """id,image,label,title,price,colour,availability,buy_price
a,a.png,Hat,A hat,10,Red,in stock,1
b,b.png,Hat,A cap,20,Blue,in stock,2
c,c.png,Shoe,A shoe,30,Red,in stock,3
d,d.png,Shoe,A boot,40,Blue,in stock,4
"""
SHOPIFY = "Handle,Title,Type,Option1 Name,Option1 Value,Variant Price,Image Src,Variant Image\n"


@pytest.fixture
def apply(tmp_path):
    for name in "abcde":
        photo("hat", ord(name)).save(tmp_path / f"{name}.png")

    def applied(changes, export=EXPORT, **settings):
        """The catalog before and after, and the notes."""
        (table := tmp_path / "export.csv").write_text(export)
        (file := tmp_path / "changes").write_bytes(getattr(changes, "encode", lambda: changes)())
        before, config = read(table, **settings), CatalogConfig(source=str(table), **settings)
        return before, *apply_changes(before.stored_over(None), str(file), config)

    return applied


def by_id(catalog):
    return {product.id: product for product in catalog.products}


def test_it_gives_what_the_next_export_would(apply, tmp_path):
    header = EXPORT.partition("\n")[0]
    changed, added = "b,e.png,shoe,A clog,25,Blue,out of stock,2", "e,b.png,Hat,New,5,Red,,1"
    before, after, _ = apply(f"{header},action\n{changed},\n{added},add\nc,,,,,,,,remove\n")
    lines = [line for line in EXPORT.splitlines() if line[0] not in "bc"]
    (tmp_path / "next.csv").write_text("\n".join([*lines, changed.replace("shoe", "Shoe"), added]))
    assert not Changes.between(after, read(tmp_path / "next.csv"))
    assert Changes.between(before, after) == Changes(1, 1, 1, 1, 1)
    assert "buy_price" not in after.products.columns()


@pytest.mark.parametrize(
    "changes",
    [
        "id,price\nb,25\n",
        "ID;Price\r\n\r\nb;25\r\n",
        "Noon prices\nprice\tid\n25\tb\n",
        "id,price\nb,25\n".encode("utf-16"),
        '{"id": "b", "price": 25}\n',
        "id,price,image,Action\nb,25,,Update\n",
    ],
)
def test_a_column_that_the_file_lacks_keeps_its_value(apply, changes):
    before, after, _ = apply(changes)
    was = by_id(before)
    assert by_id(after) == was | {
        "b": replace(was["b"], attributes=was["b"].attributes | {"price": "25"})
    }


def test_an_empty_cell_empties_its_value(apply):
    assert "colour" not in by_id(apply("id,colour\nb,\n")[1])["b"].attributes


@pytest.mark.parametrize(
    "changes", ["id,action\nb,remove\n", "ID,Deleted\nb,TRUE\n", "id,remove,price\nb,x,\na,,10\n"]
)
def test_a_removal_takes_only_an_id(apply, changes):
    assert sorted(by_id(apply(changes)[1])) == ["a", "c", "d"]


def test_removing_what_is_not_there_is_noted(apply):
    before, after, notes = apply("id,action\nz,remove\n")
    assert (by_id(after), [note.kind for note in notes]) == (by_id(before), ["unknown id"])


def test_a_product_that_drop_now_leaves_out_goes(apply):
    _, after, _ = apply("id,colour\nb,Green\n", drop={"colour": ["Green"]})
    assert sorted(by_id(after)) == ["a", "c", "d"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ("id,price\nb,25\nnew,9\n", "none is applied"),
        ("id,image\nb,lost.png\n", "none is applied"),
        ("price\n25\n", "no column 'id'"),
        ("id,action\nb,hide\n", "says 'hide'"),
        ("id,price,action\nb,25,\nb,,remove\n", "both changes and removes"),
        ("id,action\na,x\nb,x\nc,x\nd,x\n", "removes every product"),
        ("id,price\na,11\nd,4", "looks cut off"),
    ],
)
def test_a_bad_file_is_refused_whole(apply, changes, reason):
    with pytest.raises(LookalikeError, match=reason):
        apply(changes)


def test_a_shops_export_changes_whole_styles(apply):
    red, blue = "tee,Tee,Top,Color,Red,9,a.png,a.png\n", "tee,,,,Blue,9,b.png,b.png\n"
    export = SHOPIFY + red + blue + "cap,Cap,Hat,Color,Red,5,c.png,c.png\n"
    before, after, _ = apply(SHOPIFY + (red + blue).replace(",9,", ",7,"), export)
    assert Changes.between(before, after) == Changes(0, 0, 0, 0, 2)
    assert len(apply("Handle,action\ntee,remove\n", export)[1].products) == 1
    with pytest.raises(LookalikeError, match="Give all of a style's rows"):
        apply(SHOPIFY + red, export)


STYLED = """id,image,label,headline,name,model,status
1,a.png,Hat,A hat,cost 3,100,on
2,b.png,Hat,A cap,cost 4,100,on
3,c.png,Shoe,A shoe,cost 5,200,on
"""
SETTINGS = {"columns": {"style": "model", "title": "headline"}, "keep": {"status": ["on"]}}


def test_a_private_column_is_not_taken_for_one_that_the_file_lacks(apply):
    before, after, _ = apply("id,name\n1,cost 9\n", STYLED, **SETTINGS)
    assert by_id(after) == by_id(before)


def test_a_skipped_row_is_not_taken_for_a_style(apply):
    _, after, _ = apply("id,image,model,status\n100,e.png,300,off\n", STYLED, **SETTINGS)
    assert sorted(by_id(after)) == ["1", "2", "3"]


def test_a_style_is_not_removed_with_what_the_file_adds_to_it(apply):
    text = "id,image,model,status,action\n200,,,,remove\n9,e.png,200,on,add\n"
    with pytest.raises(LookalikeError, match="both changes and removes '200'"):
        apply(text, STYLED, **SETTINGS)


def test_a_products_later_rows_only_fill_its_gaps(apply):
    changed = by_id(apply("id,title,price\na,New,\na,,12\n")[1])["a"]
    assert (changed.title, changed.attributes["price"], len(changed.photos)) == ("New", "12", 1)


def test_a_removal_by_link_tells_no_token(apply):
    export = "image,label\na.png,Hat\nb.png,Hat\n"
    [note] = apply("image,action\nhttps://cdn.example/z.jpg?token=SECRET,remove\n", export)[2]
    assert "SECRET" not in str(note)


def test_an_export_takes_prices_by_handle_and_removes_no_style_for_one_row(apply):
    red, blue = "tee,Tee,Top,Color,Red,9,a.png,a.png\n", "tee,,,,Blue,9,b.png,b.png\n"
    export = SHOPIFY + red + blue + "cap,Cap,Hat,Size,M,5,c.png,c.png\n"
    assert by_id(apply("Handle,price\ncap,4\n", export)[1])["cap"].attributes["price"] == "4"
    with pytest.raises(LookalikeError, match="only some rows of the style 'tee'"):
        apply(f"{SHOPIFY.strip()},action\n{blue.strip()},remove\n", export)
