"""Runs in front of a command on Linux. It mounts the command's overlays, and ends every process that it leaves.

Usage: launcher.py PARENT_PID [SOURCE MASK CHANGES WORK TARGET]... -- COMMAND...

It starts before every test run, so it loads little, and only from the standard library.
"""

import ctypes
import os
import signal
import sys

_CLONE_NEWNS = 0x0002_0000
_CLONE_NEWUSER = 0x1000_0000
_MS_REC = 0x4000
_MS_SLAVE = 0x8_0000
_PR_SET_CHILD_SUBREAPER = 36
_WORDS_PER_OVERLAY = 5
_CANNOT_START = 127  # What a shell gives for a program that is not there.

_libc = ctypes.CDLL(None, use_errno=True)


def main(parent: str, *words: str) -> None:
    """Run the command, and end as it did."""
    divider = words.index("--")
    overlay_words = words[:divider]
    command = words[divider + 1 :]
    environment = _original_environment()
    try:
        _mount_overlays(overlay_words)
    except OSError as error:
        _give_up("The scratch copy could not be mounted", error)
    # An orphan now becomes a child of this process, even one that has left its session and cleared its variables.
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    # A signal that is sent to the whole group is meant for the command.
    usual_mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    child = os.fork()
    if child == 0:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual_mask)
        _become(command, environment)
    os.closerange(0, 3)  # Whoever reads the command's pipes must see them end when the command closes them.
    code = _wait_for(child, int(parent))
    _end_children()
    _exit_with(code)


def _original_environment() -> dict[bytes, bytes]:
    """Return the variables that this process was given. Python adds LC_CTYPE to its own in the C locale."""
    with open("/proc/self/environ", "rb") as file:
        entries = file.read().split(b"\0")
    environment = {}
    for entry in entries:
        name, _, value = entry.partition(b"=")
        if name:
            environment[name] = value
    return environment


def _mount_overlays(words: tuple[str, ...]) -> None:
    """Mount the overlays where only this process and its children see them."""
    if not words:
        return
    folder = os.getcwd()
    is_root = os.geteuid() == 0
    _enter_namespace(is_root)
    mounts = []
    # Every folder is opened before the first mount, which may cover those of the next.
    for start in range(0, len(words), _WORDS_PER_OVERLAY):
        source, mask, changes, work, target = words[start : start + _WORDS_PER_OVERLAY]
        own_work = os.path.join(work, os.urandom(8).hex())  # A volatile overlay cannot use one twice.
        os.mkdir(own_work)
        options = f"lowerdir={_handle(mask)}:{_handle(source)},upperdir={_handle(changes)},workdir={_handle(own_work)}"
        # Without `volatile`, unmounting would wait until the whole disk is flushed.
        options += ",index=off,volatile"
        if is_root:
            options += ",redirect_dir=on"
        else:
            options += ",userxattr"
        mounts.append((os.fsencode(target), options.encode()))
    for place, settings in mounts:
        _check(_libc.mount(b"overlay", place, b"overlay", ctypes.c_ulong(0), settings))
    os.chdir(folder)  # The working folder still lay beneath the mounts.


def _enter_namespace(is_root: bool) -> None:
    """Take a private set of mounts. Anyone but root needs a user namespace for that, and keeps their id in it."""
    if is_root:
        _check(_libc.unshare(_CLONE_NEWNS))
    else:
        user = os.geteuid()
        group = os.getegid()
        _check(_libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNS))
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "wb") as file:
                file.write(text.encode())
    _check(_libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_SLAVE), None))


def _handle(folder: str) -> str:
    """Return a name for a folder that holds none of the commas and colons that divide a mount's options."""
    return f"/proc/self/fd/{os.open(folder, os.O_PATH)}"


def _check(result: int) -> None:
    """Raise OSError if a call of the C library failed."""
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))


def _become(command: tuple[str, ...], environment: dict[bytes, bytes]) -> None:
    """Replace this process with the command."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        _give_up(command[0], error)


def _give_up(what: str, error: OSError) -> None:
    os.write(2, os.fsencode(f"{what}: {error.strerror}"))
    os._exit(_CANNOT_START)


def _wait_for(child: int, parent: int) -> int:
    """Return the command's exit status. If Depone is killed first, return as if the command had been too."""
    while os.getppid() == parent:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            return os.waitstatus_to_exitcode(status)
        if ended == 0:
            signal.sigtimedwait([signal.SIGCHLD], 0.25)
    return -signal.SIGKILL


def _end_children() -> None:
    """Kill this process's children, then the orphans that they leave, until there are none that it may kill."""
    try:
        while True:
            ended, _ = os.waitpid(-1, os.WNOHANG)
            if ended:
                continue
            killed = [child for child in _children() if _kill(child)]
            if not killed:
                return
            for child in killed:
                os.waitpid(child, 0)
    except ChildProcessError:
        return


def _children() -> list[int]:
    own_id = os.getpid()
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _state, parent, *_ = file.read().rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue  # It has just ended.
        if int(parent) == own_id:
            children.append(int(name))
    return children


def _kill(child: int) -> bool:
    """Kill a child. Return False if it runs as another user."""
    try:
        os.kill(child, signal.SIGKILL)
    except PermissionError:
        return False
    return True


def _exit_with(code: int) -> None:
    """Exit with a status, or die of the signal that a negative one stands for."""
    if code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-code])
        os.kill(os.getpid(), -code)
    os._exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
