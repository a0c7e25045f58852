import gzip
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from lookalike.catalog.discovery import list_source
from lookalike.catalog.products import Row
from lookalike.catalog.reader import read_catalog
from lookalike.catalog.sources.fetcher import Fetcher
from lookalike.config import CatalogConfig
from lookalike.embedding.encoder import THUMBNAILS
from lookalike.embedding.extraction import embed_photos
from lookalike.errors import LookalikeError, OversizedError
from tests.servers import site
from tests.shops import encoded, photo, read

HAT, SHOE = encoded(photo("hat")), encoded(photo("shoe"))
TABLE = b"id,image,label\n1,p/1.png,hat\n2,p/2.png,shoe\n"
PHOTOS = {"p/1.png": HAT, "p/2.png": SHOE}
KAGGLE = {
    "styles.csv": b"id,articleType\n1,hat\n2,shoe\n",
    "images.csv": b"filename\n",
    "images/1.jpg": HAT,
    "images/2.jpg": SHOE,
}


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(content := BytesIO(), "w", method) as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for line in TABLE.decode().split():
        book.active.append(line.split(","))
    book.save(content := BytesIO())
    return content.getvalue()


def labels(source):
    return {product.id: product.label for product in read(source).products}


@pytest.fixture(params=["disk", "link"])
def publish(request, tmp_path):
    """Puts files in one place, and gives the address of the one called `feed`."""
    with site({}) as server:

        def put(files):
            for name, content in files.items():
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_bytes(content)
                server.pages[f"/{name}"] = content
            return f"{tmp_path if request.param == 'disk' else server.address}/feed"

        yield put


@pytest.mark.parametrize(
    "table",
    [
        gzip.compress(TABLE),
        zipped({"export/c.csv": TABLE, "README": b"Hello", "__MACOSX/._c.csv": b""}),
        zipped({"feed": TABLE}),
        workbook(),
        zipped({"c.xlsx": workbook()}),
    ],
    ids=["gzip", "zip", "nameless", "xlsx", "zipped xlsx"],
)
def test_a_packed_table_finds_the_photos_beside_it(publish, table):
    assert labels(publish({"feed": table} | PHOTOS)) == {"1": "hat", "2": "shoe"}


@pytest.mark.parametrize("wrapper", ["", "shop/"])
@pytest.mark.parametrize("files", [{"c.csv": TABLE} | PHOTOS, KAGGLE], ids=["table", "kaggle"])
def test_a_table_finds_the_photos_in_its_zip(publish, files, wrapper):
    content = zipped({wrapper + name: file for name, file in files.items()})
    assert labels(publish({"feed": content})) == {"1": "hat", "2": "shoe"}


def test_zipped_class_folders_keep_names_that_are_not_marked_as_utf8(publish):
    content = zipped({"shop/hat/cafXX.png": HAT, "shop\\shoe\\1.png": SHOE, "shop/.a/1.png": HAT})
    source = publish({"feed": content.replace(b"cafXX", "café".encode())})
    assert labels(source) == {"shop/hat/café.png": "hat", "shop/shoe/1.png": "shoe"}


def test_the_messages_show_how_to_choose_within_a_zip(publish):
    source = publish({"feed": zipped({"a.csv": TABLE, "b.csv": TABLE} | PHOTOS)})
    with pytest.raises(LookalikeError, match=r"several tables.*feed#zip/a.csv'.*feed#zip/'"):
        read(source)
    assert labels(f"{source}#zip/a.csv") == {"1": "hat", "2": "shoe"}
    assert labels(f"{source}#zip/") == {"p/1.png": "p", "p/2.png": "p"}


def test_a_zip_is_downloaded_and_read_only_as_it_changes(cache, monkeypatch):
    monkeypatch.setattr("lookalike.catalog.sources.mirrors.MIN_FREE_BYTES", 0)
    opened, open_member = [], ZipFile.open

    def run():
        with monkeypatch.context() as patch:
            patch.setattr(
                ZipFile, "open", lambda z, i: opened.append(i.filename) or open_member(z, i)
            )
            opened.clear()
            photos = read_catalog(config, [cache.store]).photos()
        return sorted(opened), embed_photos(photos, [THUMBNAILS], cache, Fetcher()), web.statuses()

    files = {f"{label}/1.png": encoded(photo(label, 7001)) for label in ("hat", "shoe")}
    with site({"/a": zipped(files)}) as web:
        config = CatalogConfig(source=f"{web.address}/a")
        assert run() == (["hat/1.png", "shoe/1.png"], 2, [200, 304])
        assert run() == ([], 0, [304])
        web.pages["/a"] = zipped(files | {"hat/1.png": encoded(photo("hat", 7002))})
        assert run() == (["hat/1.png"], 1, [200, 304])


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda zeros: zipped({"c.csv": zeros}),
        lambda zeros: zipped({"hat/1.png": zeros, "hat/2.png": HAT}),
        lambda zeros: zipped({"[Content_Types].xml": zeros}),
        lambda zeros: gzip.compress(zipped({"[Content_Types].xml": zeros})),
    ],
)
def test_a_bomb_is_refused(tmp_path, pack, monkeypatch):
    monkeypatch.setattr("lookalike.catalog.sources.compression.ANY_RATIO_BYTES", 2**20)
    (tmp_path / "bomb").write_bytes(pack(bytes(2**24)))
    with pytest.raises(LookalikeError, match="zip bomb"):
        read(tmp_path / "bomb")


def test_a_photo_in_a_zip_has_the_size_limit(tmp_path):
    (tmp_path / "a").write_bytes(zipped({"1.png": bytes(2**20 + 1)}))
    with pytest.raises(OversizedError, match="larger than 1 MB"):
        Fetcher().fetch(f"{tmp_path}/a#zip/1.png", megabytes=1)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (zipped({"c.csv": TABLE})[:-30], "damaged zip"),
        (gzip.compress(TABLE)[:-10], "damaged gzip"),
        (zipped({}), "no table and no photos"),
        (zipped({"c.csv": TABLE}, ZIP_BZIP2), "not packed with Deflate"),
    ],
    ids=["zip", "gzip", "empty", "bzip2"],
)
def test_an_archive_that_cannot_be_read_says_why(publish, content, reason):
    with pytest.raises(LookalikeError, match=reason):
        read(publish({"feed": content}))


@pytest.mark.parametrize(
    ("source", "root", "first"),
    [("/a.zip?t=1", None, "/a.zip#zip/p/1.png"), ("/c.csv?t=1", "/m?t=2", "/m/p/1.png")],
)
def test_the_catalogs_token_opens_its_photos_and_is_in_no_address(source, root, first):
    pages = {"/a.zip": zipped({"c.csv": TABLE} | PHOTOS), "/c.csv": TABLE, "/m/p/1.png": HAT}
    with site(pages) as web:
        config = CatalogConfig(source=web.address + source, image_root=root and web.address + root)
        listed = list_source(config.source, config, Fetcher.of(config)).rows
        address = next(row.photo for row in listed if isinstance(row, Row))
        assert address == web.address + first
        assert Fetcher.of(config).fetch(address).content == HAT
    assert [path for path, *_ in web.requests] == [source, f"{first}?t=2" if root else source]
