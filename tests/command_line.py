"""Runs the command line in this process."""

import pytest

from odigraph_service.cli.main import main


def exit_code(*arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


def output_of(capture, *arguments, status=0):
    """What a command that must end with `status` prints, as `out` and `err`."""
    code = exit_code(*arguments)
    printed = capture.readouterr()
    assert code == status, printed.err + printed.out
    return printed
