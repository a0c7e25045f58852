import pytest

from lookalike.cli.run_config import SHIPPED, read_run_config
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


@pytest.mark.parametrize(
    ("text", "message"), [("a: [", "isn't valid YAML"), ("", "no `config:`"), ("a: 1", "no `conf")]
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
