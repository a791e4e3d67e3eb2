"""Servers differ in the fields that they take. What one wants is learnt from its refusals."""

import re
from typing import Any

Body = dict[str, Any]

# Some servers ignore one name of the token cap and some refuse one, so a request starts with both.
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
STREAMING: Body = {"stream": True, "stream_options": {"include_usage": True}}


def changed(body: Body, changes: Body) -> Body:
    """A change to None removes the field."""
    return {name: value for name, value in (body | changes).items() if value is not None}


def token_cap(body: Body) -> int | None:
    return max((body[name] for name in CAP_FIELDS if isinstance(body.get(name), int)), default=None)


def remedy(body: Body, complaint: str) -> Body:
    """The changes that may get a refused request accepted, if there are any."""
    dispensable = ["seed", "stream_options"]
    if len({str(body.get(name)) for name in CAP_FIELDS}) == 1:  # the cap outlasts the loss of either name
        dispensable += CAP_FIELDS
    for name in dispensable:
        if name in body and name in complaint:
            return {name: None}
    if "stream" not in body and re.search(r"\bstream(ing)?\b", complaint, re.IGNORECASE):
        return STREAMING
    return {}
