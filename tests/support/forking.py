"""A command as a process that is forked from one which has loaded skillpin. Loading takes longer than most tests."""

import multiprocessing
import os
import signal
import subprocess
import sys

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.preloaded"])


def _run(args, environment, folder, log):
    from skillpin.cli.main import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(log, "a") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    sys.argv = ["skillpin", *args]
    main()


class ForkedCommand:
    """It has the methods of `subprocess.Popen` that tests use on a service."""

    stdout = stderr = None

    def __init__(self, args, environment, log):
        self._process = _context.Process(target=_run, args=(list(map(str, args)), environment, os.getcwd(), log))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("skillpin", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
