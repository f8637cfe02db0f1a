"""The field types that settings share, and the base class of every map of settings."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from persuadable.text import format_names, format_suggestion


def _to_text(value: Any) -> Any:
    """YAML parses `0` and `No` as a number and a boolean, but labels and names are strings."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, dict | list | None) else str(value)


def _to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _require_text_ids(value: Any) -> list[str]:
    """YAML parses an unquoted 0123 as 83, which is another customer's id."""
    customer_ids = _to_list(value)
    for customer_id in customer_ids:
        if not isinstance(customer_id, str) or not customer_id.strip():
            raise ValueError(
                f"YAML read an id as {customer_id!r}, which is not text, so nothing was erased. "
                'Quote every id, as in ["0123"].'
            )
    return customer_ids


Text = Annotated[str, BeforeValidator(_to_text)]
Names = Annotated[list[Text], BeforeValidator(_to_list)]
IdsToErase = Annotated[list[str], BeforeValidator(_require_text_ids)]
Timestamp = Annotated[datetime, BeforeValidator(_to_text)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, lt=1)]


def expand_shorthand(key: str) -> BeforeValidator:
    """A validator for a list of maps, in which a scalar is shorthand for `{key: scalar}`."""
    return BeforeValidator(
        lambda value: [item if isinstance(item, dict) else {key: item} for item in _to_list(value)]
    )


def reject_unknown_names(
    names: Iterable[object], valid_names: Collection[str], description: str
) -> None:
    sentences = [
        f'"{name}" is not a {description}.{format_suggestion(name, valid_names)}'
        for name in names
        if name not in valid_names
    ]
    if sentences:
        raise ValueError(f"{' '.join(sentences)} Valid: {format_names(valid_names)}")


class Section(BaseModel):
    """An immutable map that rejects unknown keys. A null value selects the default."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            raise ValueError(f"expected a map with keys among {format_names(cls.model_fields)}")
        keys = [str(field.validation_alias or name) for name, field in cls.model_fields.items()]
        reject_unknown_names(values, keys, "key here")
        return {key: value for key, value in values.items() if value is not None}
