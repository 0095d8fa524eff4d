"""The two ways that a run goes wrong: bad input, and a reviewer that fails."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

from riverceval.secrets import hide_in_error

EXIT_BAD_INPUT, EXIT_INTERRUPTED = 2, 130


class InputError(Exception):
    """Bad usage or input. It says where, what, and what to do."""

    def __init__(self, cause: str, *, file: str | PathLike[str] = "", place: str = "", hint: str = "") -> None:
        cause, hint = hide_in_error(cause), hide_in_error(hint)
        super().__init__(cause)
        self.cause, self.file, self.place, self.hint = cause, str(file), place, hint

    @property
    def errors(self) -> Sequence["InputError"]:
        """Each single error that this one stands for."""
        return [self]

    @property
    def headline(self) -> str:
        where = ", ".join(filter(None, (self.file, self.place)))
        return f"{where}: {self.cause}" if where else self.cause

    def within(self, file: str | PathLike[str], place: str = "") -> "InputError":
        """This error, as seen from the file and place that led to it."""
        return InputError(self.headline, file=file, place=place, hint=self.hint)

    def respell(self, names: Mapping[str, str]) -> None:
        """Call the options what a caller without a command line does."""
        for error in self.errors:
            error.cause, error.hint = respell_flags(error.cause, names), respell_flags(error.hint, names)

    def to_json(self) -> dict[str, object]:
        errors = [{"file": e.file, "place": e.place, "cause": e.cause, "hint": e.hint} for e in self.errors]
        return {"kind": "error", "errors": errors}

    def __str__(self) -> str:
        return "\n".join(error.headline + (f"\n  {error.hint}" if error.hint else "") for error in self.errors)


class _InputErrors(InputError):
    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__(f"{len(errors)} errors")
        self._errors = errors

    @property
    def errors(self) -> Sequence[InputError]:
        return self._errors

    def within(self, file: str | PathLike[str], place: str = "") -> InputError:
        return _InputErrors([error.within(file, place) for error in self._errors])


def respell_flags(message: str, names: Mapping[str, str]) -> str:
    """`names` has what to write for each flag. Quoted values and commands stay as they are."""
    return re.sub(r'"[^"]*"|`[^`]*`|(?<![\w/-])--?[a-z][\w-]*', lambda found: names.get(found[0], found[0]), message)


def raise_all(errors: Iterable[InputError]) -> None:
    """Raise the errors as one, if there are any, so that a user can mend them in one go."""
    single = list({str(each): each for error in errors for each in error.errors}.values())
    if single:
        raise single[0] if len(single) == 1 else _InputErrors(single)


class EmptyChangeError(InputError):
    """The change was read, and there is nothing in it."""


class ReviewerError(Exception):
    """A reviewer or planner gave no usable answer for one case. The other cases go on."""

    def __init__(
        self,
        message: str,
        code: str = "reviewer-failed",
        stats: Mapping[str, object] | None = None,
        exit_code: int = -1,
        *,
        hint: str = "",
        cause: str = "",
    ) -> None:
        """`cause` is the message without its opening words, for a caller that has its own."""
        super().__init__(message)
        self.code, self.hint, self.cause = code, hint, cause or message
        self.stats = stats or {}  # a failed call may still have cost tokens
        self.exit_code = exit_code


class AccessDeniedError(ReviewerError):
    """A server answered 401 or 403, and would answer the next call alike."""


def missing_extra(extra: str, needed_for: str) -> InputError:
    return InputError(
        f'{needed_for} needs the "{extra}" extra, which is not installed',
        hint=f'pip install "riverceval[{extra}]", or in a clone: pip install ".[{extra}]"',
    )
