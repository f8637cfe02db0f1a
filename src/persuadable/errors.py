"""Errors whose message names the cause and the way out. They are shown without a traceback."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


class PersuadableError(Exception):
    """The base class. Each argument is the message of one problem."""

    def __str__(self) -> str:
        if len(self.args) == 1:
            return self.args[0]
        return "\n- ".join([f"There are {len(self.args)} problems:", *self.args])


class ConfigurationError(PersuadableError):
    """A setting is invalid, or does not fit the inputs."""


class InputError(PersuadableError):
    """An input cannot be read."""


class StateError(PersuadableError):
    """The stored state cannot be used as requested."""


class OutputError(PersuadableError):
    """An output file cannot be written."""


class InsufficientDataError(PersuadableError):
    """The data cannot support a model. The message says what would."""


class HeldBackError(PersuadableError):
    """A build published some scopes, and a failed check held back the others."""


@dataclass
class ErrorList:
    """Collects the errors of settings and inputs, so that one build reports them all."""

    errors: list[PersuadableError] = field(default_factory=list)

    @property
    def messages(self) -> list[str]:
        return list(dict.fromkeys(message for error in self.errors for message in error.args))

    def add_messages(self, messages: Iterable[str]) -> None:
        self.errors += map(ConfigurationError, messages)

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except (ConfigurationError, InputError) as error:
            self.errors.append(error)

    def raise_if_any(self) -> None:
        if self.errors:
            raise type(self.errors[0])(*self.messages)


def map_all[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """As `map`, but it goes on after an error, and raises one error for all the items."""
    errors, results = ErrorList(), []
    for item in items:
        with errors.collect():
            results.append(function(item))
    errors.raise_if_any()
    return results
