"""A ZenML alerter that keeps what it is given."""

from contextlib import contextmanager
from functools import cache

from zenml.alerter import BaseAlerter, BaseAlerterFlavor
from zenml.client import Client
from zenml.enums import StackComponentType
from zenml.stack.flavor import Flavor

MESSAGES = []


class ListAlerter(BaseAlerter):
    def post(self, message, params=None):
        MESSAGES.append(message)
        return True


class ListAlerterFlavor(BaseAlerterFlavor):
    name = "list"
    implementation_class = ListAlerter


@cache
def _stack():
    client = Client()
    request = Flavor.to_model(ListAlerterFlavor(), is_custom=True)
    client.zen_store.create_flavor(
        request.model_copy(update={"source": f"{__name__}.ListAlerterFlavor"})
    )
    client.create_stack_component("list", "list", StackComponentType.ALERTER, {})
    parts = {"orchestrator": "default", "artifact_store": "default", "alerter": "list"}
    return client.create_stack("alerting", parts).id


@contextmanager
def posted():
    MESSAGES.clear()
    Client().activate_stack(_stack())
    try:
        yield MESSAGES
    finally:
        Client().activate_stack("default")
