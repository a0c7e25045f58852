"""The one typed configuration, read from `parameters.config` of a ZenML run configuration."""

from lookalike.config.catalog import SAMPLE, CatalogConfig, Columns
from lookalike.config.member import MemberConfig
from lookalike.config.run import Config, EnsembleConfig, SearchConfig, config_error, parse_config

__all__ = [
    "SAMPLE",
    "CatalogConfig",
    "Columns",
    "Config",
    "EnsembleConfig",
    "MemberConfig",
    "SearchConfig",
    "config_error",
    "parse_config",
]
