"""The hosts that a program is told to reach, and the files that it sends or saves."""

import os
from collections.abc import Callable

from depone.guard.effects import UNSEEN, WIPE
from depone.guard.shell.session import Call, Options

# These list the options that take a value.
_CURL_SENDS = (
    "-d -F -H -T -K --data --data-ascii --data-binary --data-urlencode --json --form --header --upload-file --config "
    "--url-query"
)
_CURL_SAVES = "-o -c -D --output --cookie-jar --dump-header"
_CURL_OTHERS = (
    "-X -u -A -e -b -m -w -x -r -C -E -z --request --user --user-agent --referer --cookie --max-time --write-out "
    "--connect-timeout --retry --retry-delay --retry-max-time --proxy --url --proto --cacert --cert --key --data-raw "
    "--resolve --max-redirs --output-dir --unix-socket --limit-rate --noproxy --form-string --oauth2-bearer"
)
# With one of these, a request carries more than its address.
_CURL_ADDS = f"{_CURL_SENDS} --data-raw --form-string -u --user -b --cookie --oauth2-bearer"
_WGET_ADDS = "--post-file --post-data --body-file --body-data --method --header --user --password -i"
_WGET = f"{_WGET_ADDS} -O -o -P -t -T -U --output-document --directory-prefix --tries --timeout"
_SSH = "-i -p -P -l -o -F -L -R -D -J -b -c -e -E -m -S -w -W"
_SCP = "-i -P -l -o -F -D -J -c -S -X"
_FILE_TRANSFER = f"{_SCP} -b -B -R -s"
_RSYNC = "-e --rsh --exclude --include --filter"


def _curl(call: Call) -> None:
    """Note the hosts that curl reaches, the files that it sends, and those that it saves."""
    options, addresses = call.split(f"{_CURL_SENDS} {_CURL_SAVES} {_CURL_OTHERS}")
    only_gets = set(options.values_of("-X --request")) <= {"GET", "HEAD"}
    call.reach(addresses, only_reads=only_gets and not _curl_adds_something(options))
    call.reach(options.values_of("--url -x --proxy"))
    call.read(address.removeprefix("file://") for address in addresses if address.startswith("file://"))
    # A value such as `@path` or `field=@path` sends that file.
    call.read(value.partition("@")[2] for value in options.values_of(_CURL_SENDS))
    call.read(options.values_of("-T --upload-file"))
    saved = options.values_of(_CURL_SAVES)
    if options.has("-O --remote-name"):
        saved += [_file_name_of(address) for address in addresses]
    folder = options.first_value("--output-dir")
    call.write(os.path.join(folder, name) for name in saved if name != "-")


def _curl_adds_something(options: Options) -> bool:
    """Return whether a request carries anything beyond its address, and the form of answer that it asks for."""
    if any(UNSEEN in value for value in options.values_of("-A --user-agent -e --referer")):
        return True
    values = options.values_of(_CURL_ADDS)
    return any(UNSEEN in value or not value.lower().startswith(("accept:", "user-agent:")) for value in values)


def _wget(call: Call) -> None:
    """Note the hosts that wget reaches, the file that it sends, and those that it saves."""
    options, addresses = call.split(_WGET)
    call.reach(addresses, only_reads=not options.has(_WGET_ADDS))
    call.read(options.values_of("--post-file --body-file"))
    if options.has("-O --output-document"):
        call.write(options.values_of("-O --output-document"))
    elif "--spider" not in options:
        folder = options.first_value("-P --directory-prefix")
        call.write(os.path.join(folder, _file_name_of(address)) for address in addresses)


def _file_name_of(address: str) -> str:
    """Return the name under which a download is saved, if none is given."""
    without_query = address.partition("?")[0]
    return without_query.rpartition("/")[2] or "index.html"


def _connect(call: Call) -> None:
    """Note the host of a program such as ssh or nc, which is its first operand."""
    valued = _FILE_TRANSFER if call.program in ("sftp", "ftp") else _SSH
    options, operands = call.split(valued, stop_at_operand=True)
    # To ssh, `-l` gives the user's name. To the others, it means to listen.
    only_listens = "-l" in options and not call.program.startswith(("ssh", "sftp"))
    if not only_listens:
        call.reach(operands[:1])


def _copy(call: Call) -> None:
    """Note the hosts that scp or rsync reaches, and the local files that it reads and writes."""
    valued = _SCP if call.program == "scp" else _RSYNC
    options, operands = call.split(valued)
    call.reach(word for word in operands if is_remote(word))
    if len(operands) < 2:
        return
    sources = operands[:-1]
    target = operands[-1]
    call.read(source for source in sources if not is_remote(source))
    if is_remote(target) or options.has("-n --dry-run"):
        return
    if any(name.startswith("--delete") for name in options):
        call.affect(WIPE, [target])
    target_is_folder = call.names_folder(target)
    for source in sources:
        if not target_is_folder:
            call.write([target])
        elif source.endswith("/"):  # This copies what the folder holds, and not the folder.
            call.write_into(target)
        else:
            call.write([os.path.join(target, os.path.basename(source))])


def is_remote(word: str) -> bool:
    """Return whether a word is a URL, or `host:path`. A single letter before the colon is a drive."""
    if "://" in word:
        return True
    first_segment = word.partition("/")[0]
    return first_segment.find(":") > 1


def _fetch(call: Call) -> None:
    """Note the URLs given to a program that installs or fetches. The hosts that it uses unasked are its own matter."""
    for word in call.words[1:]:
        if "://" in word and " " not in word:
            call.reach([word.rpartition("=")[2]])


# Each program, with the function that notes its effects.
PROGRAMS: dict[str, Callable[[Call], None]] = {
    "curl": _curl,
    "wget": _wget,
    **dict.fromkeys(("ssh", "sftp", "ftp", "telnet", "nc", "ncat", "netcat"), _connect),
    **dict.fromkeys(("scp", "rsync"), _copy),
    **dict.fromkeys(("pip", "pip3", "uv", "npm", "pnpm", "yarn", "http", "https", "aria2c"), _fetch),
    **dict.fromkeys(("invoke-webrequest", "invoke-restmethod", "iwr", "irm"), _fetch),
}
