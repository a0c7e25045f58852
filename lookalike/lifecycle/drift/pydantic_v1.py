"""Lets Evidently be imported. Its models are pydantic.v1's, and that reads the annotations of
Python 3.14 only from pydantic 2.13 on, which ZenML 0.98 doesn't allow."""

import warnings
from annotationlib import Format, call_annotate_function, get_annotate_from_class_namespace
from typing import Any

with warnings.catch_warnings(action="ignore"):  # That it doesn't know this Python.
    from pydantic.v1.main import ModelMetaclass
    from pydantic.v1.utils import DUNDER_ATTRIBUTES

_new_model = ModelMetaclass.__new__


def _with_annotations(
    metaclass: type, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any
) -> Any:
    if annotate := get_annotate_from_class_namespace(namespace):
        namespace.setdefault("__annotations__", call_annotate_function(annotate, Format.FORWARDREF))
    return _new_model(metaclass, name, bases, namespace, **options)


DUNDER_ATTRIBUTES.add("__classdictcell__")
ModelMetaclass.__new__ = staticmethod(_with_annotations)
