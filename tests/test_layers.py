import tomllib
from pathlib import Path
from pkgutil import iter_modules

import lookalike


def test_every_package_and_module_has_a_layer():
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    [layers] = [c["layers"] for c in settings["tool"]["importlinter"]["contracts"] if "layers" in c]
    layered = {name.strip() for layer in layers for name in layer.split("|")}
    assert {module.name for module in iter_modules(lookalike.__path__, "lookalike.")} <= layered
