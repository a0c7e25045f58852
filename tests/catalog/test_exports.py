import pytest

from tests.shops import photo, read

SHOPIFY = """Handle,Title,Type,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,\
Variant Price,Cost per item,Image Src,Variant Image
tee,Tee,Shirts,true,Size,S,Color,Red,12,4,red.png,red.png
tee,,,,,M,,Red,10,4,blue.png,red.png
tee,,,,,S,,Blue,12,4,group.png,blue.png
cap,Cap,Hats,true,Size,S,,,8,2,cap.png,
cap,,,,,M,,,8,2,,
cap,,,,,,,,,,back.png,
new,Next season,Hats,false,Title,Default Title,,,9,3,group.png,
"""
NEWER_SHOPIFY = (
    SHOPIFY.replace("Handle", "URL handle")
    .replace("Image Src", "Product image URL")
    .replace("Variant Image", "Variant image URL")
    .replace("Variant Price", "Price")
)
WOOCOMMERCE = """ID,Type,SKU,Name,Published,Regular price,Categories,Images,Parent,\
Attribute 1 name,Attribute 1 value(s)
tee,variable,t,Tee,1,,"Sale, Men > Shirts","red.png\nblue.png\ngroup.png",,Color,"Red, Blue"
2,variation,,Tee - Red,1,12,,red.png,t,Color,Red
3,variation,,Tee - Red,1,10,,,id:tee,Color,Red
4,variation,,Tee - Blue,1,12,,blue.png,t,Color,Blue
cap,simple,,Cap,1,8,Hats,"cap.png\nback.png",,,
new,simple,,Next season,-1,9,Hats,group.png,,,
"""
MERCHANT_TABLE = """id,item group id,title,product type,color,price,image link,additional image link
1,tee,Tee,Men > Shirts,Red,12,red.png,
2,tee,Tee,Men > Shirts,Red,10,red.png,
3,tee,Tee,Men > Shirts,Blue,12,blue.png,
cap,,Cap,Hats,,8,cap.png,back.png
""".replace(",", "\t")


def as_feed(table):
    header, *lines = (line.split("\t") for line in table.splitlines())
    names = [name.replace(" ", "_") for name in header]
    items = ("".join(f"<g:{n}>{v}</g:{n}>" for n, v in zip(names, x, strict=True)) for x in lines)
    channel = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{channel}</channel></rss>'


@pytest.fixture
def export(tmp_path):
    for name in ("red", "blue", "cap", "back", "group"):
        photo(name).save(tmp_path / f"{name}.png")

    def read_text(text, **settings):
        (tmp_path / "export").write_text(text)
        return read(tmp_path / "export", **settings)

    return read_text


@pytest.mark.parametrize(
    "text", [SHOPIFY, NEWER_SHOPIFY, WOOCOMMERCE, MERCHANT_TABLE, as_feed(MERCHANT_TABLE)]
)
def test_sizes_are_folded_and_colours_kept_together(export, text):
    red, blue, cap = products = export(text).products
    assert [(p.id, p.label, p.title, p.attributes) for p in products] == [
        ("tee:Red", "Shirts", "Tee", {"colour": "Red", "price": "10"}),
        ("tee:Blue", "Shirts", "Tee", {"colour": "Blue", "price": "12"}),
        ("cap", "Hats", "Cap", {"price": "8"}),
    ]
    names = [[photo.source.rpartition("/")[2] for photo in p.photos] for p in products]
    assert names == [["red.png"], ["blue.png"], ["cap.png", "back.png"]]
    assert red.style == blue.style != cap.style


@pytest.mark.parametrize("text", [SHOPIFY, WOOCOMMERCE])
def test_what_is_skipped_is_named(export, text):
    assert {"not published", "photo of no colour"} <= {p.kind for p in export(text).problems}


def test_an_exports_own_columns_can_be_named(export):
    catalog = export(SHOPIFY, columns={"label": "Option1 Name"}, drop={"Type": "Shirts"})
    assert [(product.id, product.label) for product in catalog.products] == [("cap", "Size")]
