"""The hosts that a program is told to reach, and the files that it sends or saves."""

import os
from collections.abc import Callable

from depone.guard.effects import UNSEEN, WIPE
from depone.guard.shell.session import Call, has, values

_CURL_SENDS = "-d -F -H -T -K --data --data-binary --data-urlencode --json --form --header --upload-file --config"
_CURL_SAVES = "-o -c -D --output --cookie-jar --dump-header"
_CURL_OTHERS = (
    "-X -u -A -e -b -m -w -x -r -C -E -z --request --user --user-agent --referer --cookie --max-time --write-out "
    "--connect-timeout --retry --retry-delay --retry-max-time --proxy --url --proto --cacert --cert --key --data-raw "
    "--resolve --max-redirs --output-dir --unix-socket --limit-rate --noproxy"
)
_SSH = "-i -p -P -l -o -F -L -R -D -J -b -c -e -E -m -S -w -W"


def _curl(call: Call) -> None:
    options, addresses = call.split(f"{_CURL_SENDS} {_CURL_SAVES} {_CURL_OTHERS}")
    call.reach([*addresses, *values(options, "--url -x --proxy")])
    call.read(address[7:] for address in addresses if address.startswith("file://"))
    call.read(value.partition("@")[2] for value in values(options, _CURL_SENDS))
    call.read(values(options, "-T --upload-file"))
    named = [_last(address) for address in addresses if has(options, "-O --remote-name")]
    folder = "".join(values(options, "--output-dir")[:1])
    call.write(os.path.join(folder, name) for name in (*values(options, _CURL_SAVES), *named) if name != "-")


def _wget(call: Call) -> None:
    valued = (
        "-O -o -P -t -T -U -i --output-document --directory-prefix --header --post-file --post-data --tries --timeout"
    )
    options, addresses = call.split(valued)
    call.reach(addresses)
    call.read(values(options, "--post-file"))
    folder = "".join(values(options, "-P --directory-prefix")[:1])
    saved = [os.path.join(folder, _last(address)) for address in addresses if "--spider" not in options]
    call.write(values(options, "-O --output-document") or saved)


def _last(address: str) -> str:
    return address.partition("?")[0].rpartition("/")[2] or "index.html"


def _connect(call: Call) -> None:
    options, operands = call.split(_SSH, stop=True)
    call.reach(operands[:1] if call.program.startswith(("ssh", "sftp")) or "-l" not in options else [])


def _copy(call: Call) -> None:
    options, operands = call.split(_SSH if call.program == "scp" else "-e --rsh --exclude --include --filter")
    remote = [word for word in operands if is_remote(word)]
    call.reach(remote)
    call.read(word for word in operands[:-1] if word not in remote)
    if operands[1:] and (target := operands[-1]) not in remote and not has(options, "-n --dry-run"):
        call.touch(WIPE, [target] * any(name.startswith("--delete") for name in options))
        is_folder = target.endswith("/") or call.session.is_folder(call.session.places(target)[0])
        for source in operands[:-1]:
            inner = UNSEEN if source.endswith("/") else os.path.basename(source)
            call.write([os.path.join(target, inner) if is_folder else target])


def is_remote(word: str) -> bool:
    """A URL, or `host:path`. A single letter before the colon is a drive."""
    return "://" in word or word.partition("/")[0].find(":") > 1


def addresses_in(call: Call) -> None:
    """A program that installs or fetches. The hosts that it uses without being told are its own matter."""
    call.reach(word.rpartition("=")[2] for word in call.words[1:] if "://" in word and " " not in word)


PROGRAMS: dict[str, Callable[[Call], None]] = {
    "curl": _curl,
    "wget": _wget,
    **dict.fromkeys(("ssh", "sftp", "ftp", "telnet", "nc", "ncat", "netcat"), _connect),
    **dict.fromkeys(("scp", "rsync"), _copy),
    **dict.fromkeys(("pip", "pip3", "uv", "npm", "pnpm", "yarn", "http", "https", "aria2c"), addresses_in),
    **dict.fromkeys(("invoke-webrequest", "invoke-restmethod", "iwr", "irm"), addresses_in),
}
