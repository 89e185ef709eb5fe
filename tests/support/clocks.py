"""Running the command on a machine whose clock is wrong."""

import sys

_WITH_WRONG_CLOCK = """
import time, time_machine
time_machine.travel(time.time() + {days} * 86_400).start()
from skillpin.cli.main import main
main()
"""


def command_with_clock(days):
    """The command, in a process whose clock is this many days ahead, or behind if negative."""
    return [sys.executable, "-c", _WITH_WRONG_CLOCK.format(days=days)]
