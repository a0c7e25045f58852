"""Telling the stack's alerter, if it has one."""

from html import escape

from zenml.client import Client

from lookalike.errors import BusyError, in_plain_words
from lookalike.progress import say


def alert(name: str, message: str) -> None:
    try:
        if alerter := Client().active_stack.alerter:
            # A catalog's text must not become a chat's markup, or call everyone in it.
            text = escape(message[:1500], quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")
            alerter.post(f"{name}: {text}", None)
    except Exception as error:  # It must not hide what it was to report.
        say(f"The stack's alerter failed: {type(error).__name__}")


def alert_of(name: str, error: BaseException, prefix: str = "") -> str:
    """Once for each error, however many callers it passes. Returns the message."""
    message = prefix + (in_plain_words(error) or str(error) or type(error).__name__)
    if not (isinstance(error, BusyError) or vars(error).get("alerted")):
        vars(error)["alerted"] = True
        alert(name, message)
    return message
