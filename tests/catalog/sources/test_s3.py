import boto3
import pytest
from moto.server import ThreadedMotoServer

from lookalike.catalog.reader import read_catalog
from lookalike.config import CatalogConfig
from lookalike.errors import LookalikeError
from tests.catalog.sources.test_archive import zipped
from tests.shops import encoded, photo


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    client = boto3.client("s3", endpoint_url=address, region_name="us-east-1")
    client.create_bucket(Bucket="shop")
    yield client
    server.stop()


def read(s3, source, *stores):
    fetch = {"s3_endpoint": s3.meta.endpoint_url}
    return read_catalog(CatalogConfig(source=source, fetch=fetch), stores)


def test_class_folders_are_listed_past_a_thousand_keys(s3):
    for number in range(1000):
        s3.put_object(Bucket="shop", Key=f"many/.hidden/{number}.png")
    for key in ("many/hat/a b#1.png", "many/shoe/1.png", "many-more/bag/1.png"):
        s3.put_object(Bucket="shop", Key=key, Body=encoded(photo(key)))
    products = read(s3, "s3://shop/many").products
    assert [(p.id, p.label) for p in products] == [("hat/a b#1.png", "hat"), ("shoe/1.png", "shoe")]


def test_a_table_finds_its_photos_and_sees_one_change(s3, cache):
    s3.put_object(Bucket="shop", Key="t/c.csv", Body=b"id,image\n1,../p/1.png\n2,s3://shop/p/2.png")

    def read_with(label):
        s3.put_object(Bucket="shop", Key="p/1.png", Body=encoded(photo(label)))
        return read(s3, "s3://shop/t/c.csv", cache.store)

    first, same, changed = map(read_with, ["hat", "hat", "shoe"])
    assert first.fingerprint() == same.fingerprint() != changed.fingerprint()
    assert first.problems[0].problem == "s3://shop/p/2.png: S3 answers NoSuchKey"


@pytest.mark.parametrize("source", ["s3://nowhere/photos", "s3://nowhere/catalog.csv"])
def test_a_missing_bucket_is_named(s3, source):
    with pytest.raises(LookalikeError, match="NoSuchBucket"):
        read(s3, source)


def test_a_key_may_hold_two_slashes(s3):
    for key in ("twice/hat//1.png", "twice//shoe/1.png", "twice/bag/1.png"):
        s3.put_object(Bucket="shop", Key=key, Body=encoded(photo(key)))
    assert {p.label for p in read(s3, "s3://shop/twice").products} == {"hat", "shoe", "bag"}
    table = b"id,image\n1,twice/hat//1.png\n2,s3://shop/twice//shoe/1.png\n3,twice//bag/1.png"
    s3.put_object(Bucket="shop", Key="twice.csv", Body=table)
    assert [p.id for p in read(s3, "s3://shop/twice.csv").products] == ["1", "2", "3"]


def test_a_zip_is_read(s3):
    content = zipped({"hat/1.png": encoded(photo("hat")), "shoe/1.png": encoded(photo("shoe"))})
    s3.put_object(Bucket="shop", Key="all.zip", Body=content)
    for _ in range(2):
        assert [p.label for p in read(s3, "s3://shop/all.zip").products] == ["hat", "shoe"]
