"""How a worker process is stopped."""

import signal


def interrupt_once_on(*numbers: signal.Signals) -> None:
    """As Ctrl-C does, which ends the reviewers' commands. A second signal must not cut that short."""

    def interrupt(*_: object) -> None:
        for number in numbers:
            ignore(number)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)


def ignore(number: signal.Signals) -> None:
    """With a handler, because the reviewers' commands would inherit SIG_IGN."""
    signal.signal(number, lambda *_: None)
