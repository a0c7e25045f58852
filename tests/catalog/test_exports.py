from datetime import date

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


def offers(catalog):
    return {p.id: (p.attributes.get("price"), p.in_stock) for p in catalog.products}


SHOPIFY_STOCK = """Handle,Title,Option1 Name,Option1 Value,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Variant Image
live,Live,Size,XS,shopify,0,deny,10,cap.png,
live,,,M,shopify,25,deny,20,,
two,Two,Colorway,Red,shopify,5,deny,30,red.png,red.png
two,,,Blue,shopify,-1,deny,30,blue.png,blue.png
untracked,Untracked,Size,M,,0,deny,10,back.png,
backordered,Back-ordered,Size,M,shopify,0,continue,10,group.png,
"""


def test_shopifys_stock_is_read_for_each_variant(export):
    assert offers(export(SHOPIFY_STOCK)) == {
        "live": ("20", True),
        "two:Red": ("30", True),
        "two:Blue": ("30", False),
        "untracked": ("10", True),
        "backordered": ("10", True),
    }


def test_drop_applies_to_variants_and_leaves_ids_as_they_were(export):
    catalog = export(SHOPIFY_STOCK, drop={"Variant Inventory Qty": [0, -1]})
    assert offers(catalog) == {"live": ("20", True), "two:Red": ("30", True)}


def test_the_shops_address_gives_links(export):
    assert export(SHOPIFY).products[0].link is None
    assert export(SHOPIFY, shop_url="https://s.test/").products[0].link == (
        "https://s.test/products/tee"
    )


@pytest.mark.parametrize("name", ["Colors", "Colour:", "Color/Print", "Colorway", "Farben"])
def test_a_colour_option_is_known_by_any_of_its_names(export, name):
    products = export(SHOPIFY.replace("Color", name)).products
    assert [product.attributes.get("colour") for product in products] == ["Red", "Blue", None]


def test_the_one_colour_without_a_photo_has_the_main_one(export):
    red = export(SHOPIFY.replace(",red.png\n", ",\n")).products[0]
    assert (red.id, red.photos[0].source[-7:]) == ("tee:Red", "red.png")


def test_shopifys_metafields_are_attributes_and_a_type_may_be_a_path(export):
    keys = ("color-pattern", "target-gender", "fabric", "age-group")
    header = ",".join(f"Name (product.metafields.shopify.{key})" for key in keys)
    text = f"Handle,Type,Price,Image Src,{header}\na,A > Tops,4,cap.png,blue,male,silk; wool,kids"
    [product] = export(text).products
    assert (product.label, product.attributes) == (
        "Tops",
        {
            "price": "4",
            "colour": "blue",
            "gender": "male",
            "age group": "kids",
            "material": "silk|wool",
        },
    )


def test_a_size_chart_is_named_and_joins_no_products(export, tmp_path):
    for number in range(30):
        photo("hat", number).save(tmp_path / f"{number}.png")
    rows = "".join(f"h{n},Hat,1,{n}.png\nh{n},,,group.png\n" for n in range(30))
    catalog = export(f"Handle,Title,Variant Price,Image Src\n{rows}")
    [problem] = catalog.problems
    assert (problem.kind, "group.png" in problem.problem) == ("shared photo", True)
    assert (len(catalog.photos()), 2 < len(catalog.on("test")) < 12) == (30, True)


@pytest.mark.parametrize(
    ("starts", "ends", "price"),
    [
        ("2020-01-01 0:00:00", "2020-01-31 23:59:59", "50"),
        ("2099-01-01", "", "50"),
        ("", "", "10"),
        ("31/01/2020", "1/2/2099", "10"),
        ("", date.today().isoformat(), "10"),
        ("", "soon", "50"),
    ],
)
def test_a_sale_price_holds_only_while_its_sale_is_on(export, starts, ends, price):
    header = "Type,Name,Images,Regular price,Sale price,Date sale price starts,Date sale price ends"
    catalog = export(f"ID,{header}\n1,simple,Cap,cap.png,50,10,{starts},{ends}")
    assert offers(catalog) == {"1": (price, True)}
    assert bool(catalog.problems) == (ends == "soon")


def test_woocommerces_escapes_and_stock(export, tmp_path):
    photo().save(tmp_path / "w_8,h_8.png")
    catalog = export(
        "ID,Type,Name,Images,Regular price,Categories,In stock?,Parent\n"
        "1,simple,'+Size cap,\"w_8\\,h_8.png, cap.png\",5,'+Size,backorder,\n"
        "2,simple,Gone,red.png,5,,0,\n3,variable,Tee,blue.png,,,1,\n"
        "4,variation,S,,7,,0,id:3\n5,variation,M,,9,,1,id:3\n"
    )
    cap = catalog.products[0]
    assert (cap.label, cap.title, len(cap.photos)) == ("+Size", "+Size cap", 2)
    assert offers(catalog) == {"1": ("5", True), "2": ("5", False), "3": ("9", True)}


def test_a_feeds_sales_stock_and_repeated_columns(export):
    catalog = export(
        "id,image_link,price,sale_price,sale_price_effective_date,availability,shipping,shipping\n"
        "1,red.png,80 USD,40 USD,,preorder,a,b\n"
        "2,blue.png,80 USD,40 USD,2020-02-24T13:00-0800/2020-02-29T15:30-0800,out_of_stock,a,b\n"
    )
    assert offers(catalog) == {"1": ("40 USD", True), "2": ("80 USD", False)}


def test_of_a_feeds_several_types_the_first_is_the_label(export):
    types = {
        "Women > Dresses, Home > Party": "Dresses",
        "Offers > Clearance, Women > Dresses": "Dresses",
        "Accessories > Hats": "Hats",
        "Accessories > Hats, Gifts": "Hats",
        "Accessories > Hats, Scarves & Gloves": "Hats, Scarves & Gloves",
        "Accessories > Hats, Scarves & Gloves > Mittens": "Mittens",
        "Tops, Tees": "Tops, Tees",
    }
    rows = "".join(f'{n},cap.png,"{cell}"\n' for n, cell in enumerate(types))
    catalog = export(f"id,image_link,product_type\n{rows}")
    assert [product.label for product in catalog.products] == list(types.values())


MAGENTO = """sku,store_view_code,product_type,categories,name,product_online,visibility,price,\
special_price,base_image,additional_attributes,qty,is_in_stock,allow_backorders,\
configurable_variations,additional_images
T-S-Red,,simple,,Tee-S-Red,1,1,9.000000,,/r/e/red.png,"size=S,color=Red",0,1,0,,
T-M-Red,,simple,,Tee-M-Red,1,Not Visible Individually,30,20,/r/e/red.png,,0,1,1,,/b/a/back.png
T-S-Blue,,simple,,Tee-S-Blue,1,Not Visible Individually,9.000000,,/b/l/blue.png,,5,0,0,,
T,,configurable,"Root/Collections/Eco/New,Root/Men/Tees",Ace Tee,1,"Catalog, Search",,,\
/r/e/red.png,"material=Wool|Nylon,cost=3",0,1,0,\
"sku=T-S-Red,size=S,color=Red|sku=T-M-Red,size=M,color=Red|sku=T-S-Blue,size=S,color=Blue",
T,de,configurable,,Ass-Hemd,,,,,,,,,,,
OLD,,simple,Root/Men/Caps,Cap,2,"Catalog, Search",5,,/c/a/cap.png,,5,1,0,,
"""


def test_magento_gives_styles_colours_prices_and_stock(export):
    catalog = export(MAGENTO, shop_url="https://s.test")
    assert offers(catalog) == {"T:Red": ("20", True), "T:Blue": ("9.00", False)}
    red = catalog.products[0]
    assert (red.style, red.label, red.title) == ("T", "Tees", "Ace Tee")
    assert (red.link, len(red.photos)) == ("https://s.test/ace-tee.html", 2)
    assert red.attributes == {
        "price": "20", "colour": "Red", "gender": "Men", "material": "Wool|Nylon"
    }  # fmt: skip
