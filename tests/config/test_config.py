import pytest

from lookalike.api.run_config import SHIPPED, read_run_config
from lookalike.config import SAMPLE, parse_config
from lookalike.errors import LookalikeError


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in SHIPPED.glob("*.yaml")} - {"refresh"})
)
def test_shipped_configs_name_the_sample(name):
    assert parse_config(read_run_config(name, None, None).settings).catalog.source == SAMPLE


def test_options_are_laid_over_the_file(tmp_path):
    config = parse_config(read_run_config("fast", str(tmp_path), "type").settings)
    assert (config.catalog.source, config.catalog.columns.label) == (str(tmp_path), "type")
    assert [member.name for member in config.members] == ["mobilenet-v3"]


def test_each_mistake_gets_one_line_with_its_key():
    with pytest.raises(LookalikeError) as error:
        parse_config({"catalog": {"flods": 3}, "members": [{"backbone": "dinov2-smal"}]})
    assert error.value.message.splitlines()[1:] == [
        "  catalog.flods: unknown key",
        "  members.0.backbone: no backbone is called 'dinov2-smal'. Did you mean 'dinov2-small'?",
    ]


def test_members_need_different_names():
    with pytest.raises(LookalikeError, match="two members are called 'mobilenet-v3'"):
        parse_config({"members": [{"backbone": "mobilenet-v3"}] * 2})


def read(folder, text):
    (folder / "c.yaml").write_text(text)
    return parse_config(read_run_config(str(folder / "c.yaml"), None, None).settings)


@pytest.mark.parametrize("form", ["%s", "parameters: {config: %s}"])
def test_a_config_holds_only_what_it_changes(tmp_path, form):
    config = read(tmp_path, form % "{catalog: {columns: {id: sku}}, ensemble: {unsure_below: 0.5}}")
    assert (config.catalog.columns.id, config.ensemble.unsure_below) == ("sku", 0.5)
    assert [member.name for member in config.members] == ["siglip2-base", "mobilenet-v3"]
    assert config.ensemble.ask_first == "mobilenet-v3"
    assert read(tmp_path, form % "") == parse_config(
        read_run_config("default", None, None).settings
    )


def test_other_members_do_not_inherit_the_defaults_ensemble(tmp_path):
    ensemble = read(tmp_path, "members: [{backbone: mobilenet-v3}]").ensemble
    assert (ensemble.ask_first, ensemble.candidates) == (None, ["members", "average", "stacker"])


def test_where_photos_and_pages_are_does_not_shape_the_models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = read(tmp_path, "catalog: {image_root: media, shop_url: 'https://shop.test'}")
    assert config.anchored().catalog.image_root == str(tmp_path / "media")
    assert config.fingerprint() == read(tmp_path, "").fingerprint()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [", "isn't valid YAML"),
        ("[a]", "has no settings"),
        ("parameters: {confg: {}}", "no `config:`"),
        ("a: 1", "a: unknown key"),
    ],
)
def test_a_file_that_is_no_config_is_named(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(LookalikeError, match=message):
        read_run_config(str(tmp_path / "c.yaml"), None, None)


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ({"backbone": "cnn", "unfreeze": 0}, "random weights can't be frozen"),
        ({"backbone": "cnn", "head": "kernel"}, "has a `dense` head"),
        ({"backbone": "vit", "size": 70}, "isn't a multiple of the patch"),
        ({"backbone": "vgg16", "cnn": {"grey": True}}, "`cnn` would have no effect"),
        ({"backbone": "vgg16", "training": {"epochs": 2}}, "`training` would have no effect"),
        ({"backbone": "vgg16", "dense": {"dropout": [0.1]}}, "1 dropout rates for 0 layers"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(member, message):
    with pytest.raises(LookalikeError, match=message):
        parse_config({"members": [member]})
