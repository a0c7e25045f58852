import pytest

from lookalike.config import CatalogConfig
from lookalike.config.secrets import masked, split_secrets, with_secrets
from lookalike.errors import LookalikeError


@pytest.mark.parametrize(
    ("link", "stored"),
    [
        ("https://me:p@ss@a.test/f?id=3&token=x", "https://***@a.test/f?id=3&token=***"),
        ("https://a.test/f?format=csv&id=3", "https://a.test/f?format=csv&id=3"),
        ("https://me:${PW}@a.test/f?brand=b&k=$K", "https://me:$PW@a.test/f?brand=b&k=$K"),
        ("shop/what?.csv", "shop/what?.csv"),
    ],
)
def test_a_link_is_stored_without_its_secrets(link, stored):
    assert masked(link) == masked(stored) == stored


def test_references_are_filled_and_a_password_becomes_a_header(monkeypatch):
    catalog = CatalogConfig(source="https://me:$PW@a.test/f?$top=5&key=$KEY")
    monkeypatch.setenv("KEY", "a+b&c")
    with pytest.raises(LookalikeError, match="needs the variable 'PW'"):
        with_secrets(catalog)
    monkeypatch.setenv("PW", "p@/")
    whole = with_secrets(catalog)
    assert whole.source == "https://a.test/f?$top=5&key=a%2Bb%26c"
    assert whole.fetch.headers == {"https://a.test": {"Authorization": "Basic bWU6cEAv"}}


def test_a_token_may_change_but_the_feed_may_not(monkeypatch):
    catalog = CatalogConfig(image_root=masked("https://a.test/f?brand=b&token=old"))
    monkeypatch.setenv("LOOKALIKE_IMAGE_ROOT", rotated := "https://a.test/f?brand=b&token=new")
    assert with_secrets(catalog).image_root == rotated
    monkeypatch.setenv("LOOKALIKE_IMAGE_ROOT", "https://a.test/f?brand=c&token=old")
    with pytest.raises(LookalikeError, match="Set the variable to that link"):
        with_secrets(catalog)


def test_a_literal_header_becomes_a_reference():
    given = {"X-Key": "a$$b", "Authorization": "Bearer ${T}", "Accept": "text/csv"}
    public, variables = split_secrets({"catalog": {"fetch": {"headers": {"a.test": given}}}})
    assert variables == {"LOOKALIKE_HEADER_A_TEST_X_KEY": "a$b"}
    assert public["catalog"]["fetch"]["headers"]["a.test"] == given | {
        "X-Key": "$LOOKALIKE_HEADER_A_TEST_X_KEY",
        "Authorization": "Bearer $T",
    }
