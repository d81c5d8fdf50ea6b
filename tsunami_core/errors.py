"""The exception for invalid or ambiguous input, with the data that is needed to resolve it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tsunami_core.i18n.messages import _, format_list


@dataclass(frozen=True)
class Remedy:
    """A setting that can resolve an `InputError`.

    Parameters
    ----------
    parameter
        The setting's name in the Python API: a field of `Reading` or `Project`, a layer of
        `open_study`, or a function's parameter.
    role
        The column role, if `parameter` is "columns" or "units".
    value
        A suggested value.

    Examples
    --------
    >>> Remedy("units", "depth", "ft")
    Remedy(parameter='units', role='depth', value='ft')
    """

    parameter: str
    role: str | None = None
    value: str | None = None


class InputError(Exception):
    """Invalid or ambiguous input. The message gives the cause and the remedy.

    Parameters
    ----------
    message
        Translated text for the user. Programs read the attributes instead.
    *remedies
        The settings that can resolve the error, best first. A string is a parameter's name.
    value
        The rejected value.
    choices
        The valid values, if they can be listed.

    Attributes
    ----------
    input
        The layer that the error is about, such as "coastline". None for the buildings file or
        for a setting.
    parameter, role
        Those of the first remedy, or None.

    Examples
    --------
    >>> from tsunami_core import open_model
    >>> try:
    ...     open_model("supasri")
    ... except InputError as error:
    ...     error.parameter, error.value, "suppasri-2013" in error.choices
    ('model', 'supasri', True)
    """

    def __init__(
        self,
        message: str,
        *remedies: Remedy | str,
        value: object = None,
        choices: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.remedies = tuple(Remedy(r) if isinstance(r, str) else r for r in remedies)
        self.value = value
        self.choices = tuple(choices)
        self.input: str | None = None

    @property
    def parameter(self) -> str | None:
        return self.remedies[0].parameter if self.remedies else None

    @property
    def role(self) -> str | None:
        return self.remedies[0].role if self.remedies else None


def check_choice(value: object, choices: Collection[str], parameter: str) -> None:
    """Raise an `InputError` that lists `choices` unless `value` is one of them."""
    if not (isinstance(value, str) and value in choices):
        raise InputError(
            _(
                "'{value}' is not valid for {parameter}. Use one of: {choices}.",
                value=value,
                parameter=parameter,
                choices=format_list(choices, 60),
            ),
            parameter,
            value=value,
            choices=list(choices),
        )


@contextmanager
def tag_input_errors(input_name: str) -> Iterator[None]:
    """Set `InputError.input` on errors that do not have it yet."""
    try:
        yield
    except InputError as error:
        error.input = error.input or input_name
        raise
