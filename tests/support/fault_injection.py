"""Injects a fault before each of a run's file system changes. Each run is a forked child, which really exits."""

import errno
import itertools
import os
import signal
import sys
import traceback
import warnings

WRITE_EVENTS = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "os.chmod", "ctypes.dlopen"}
SUCCESS_STATUS, INTERRUPTED_STATUS, EXCEPTION_STATUS = 0, 70, 99


def count_steps():
    return itertools.count(1)


def fork_child(action):
    """Call `action` in a child process that exits with its return value, and return the child's PID."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pid = os.fork()
    if pid:
        return pid
    status = INTERRUPTED_STATUS
    try:
        status = action() or SUCCESS_STATUS
    except KeyboardInterrupt:
        pass
    except BaseException:
        traceback.print_exc()
        status = EXCEPTION_STATUS
    finally:
        os._exit(status)


def wait_for_child(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def inject_at_step(step, fault, action, is_counted=lambda event, path: True):
    """Return the exit status of `action` when `fault` is called just before its change number `step`."""

    def run_with_hook():
        steps = count_steps()

        def handle_audit_event(event, arguments):
            is_write = event in WRITE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
            if is_write and is_counted(event, str(arguments[0])) and next(steps) == step:
                fault()

        sys.addaudithook(handle_audit_event)
        return action()

    return wait_for_child(fork_child(run_with_hook))


def kill_at_step(step, action, signal_number=signal.SIGKILL):
    """Signal `action` before its change number `step`. Return False if it finished with fewer changes."""
    status = inject_at_step(step, lambda: signal.raise_signal(signal_number), action)
    assert status in (SUCCESS_STATUS, INTERRUPTED_STATUS, -signal_number)
    return status != SUCCESS_STATUS


def raise_disk_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
