"""How a command line is followed through the shell's syntax and through wrappers. No command is run."""

import pytest

from depone.guard.effects import HIDDEN_WRITE, Unreadable
from depone.guard.shell import script
from plain_workspace import described, effects_of_line, work_tree

WRAPPERS = (
    "nohup, repeat 2, gtimeout 1, taskset 1, exec -a name, time -o log, noglob, nocorrect, caffeinate -t 1, "
    "arch -arm64, xcrun --sdk name, doas -u me, ionice -c 2, stdbuf -o 0, strace -e open, xvfb-run -n 1, "
    "cross-env A=1, corepack"
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return work_tree(tmp_path_factory.mktemp("lines"))


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        ("'x y' \"z w\" v\\ u", ["x y", "z w", "v u"]),
        ("$'\\x61\\142\\u0063\\t\\q'", ["abc\tq"]),
        ('"\\$x \\y"', ["$x \\y"]),
        ("x\\\ny", ["xy"]),
        ("x  y", ["x", "y"]),
        ("v w x\\\ny", ["v", "w", "xy"]),
        ("{x,y{1,2}}", ["x", "y1", "x", "y2"]),
        ("'{x,y}' {z}", ["{x,y}", "{z}"]),
        ("src/*.py", ["src/one.py"]),
        ("?", ["a", "b"]),
        ("[ab]", ["a", "b"]),
        ("'?' '['a]*", ["?", "[a]*"]),
        ("*.missing", ["*.missing"]),
        ("$UNSET*", ["…*"]),
        ("$TWO", ["x", "y"]),
        ('"$TWO"', ["x y"]),
        ('"v $ONE ${ONE}w"', ["v x xw"]),
        ("${ONE:-other}", ["x"]),
        ("${ONE%x}", ["…"]),
        ("v$((1 + 1))", ["v…"]),
        ("v${EMPTY}w", ["vw"]),
        ("$(echo x) `echo y`", ["x", "y"]),
        ("<(echo x)", ["…"]),
        ("$PWD/x $(pwd)/y", ["x", "y"]),
        ("$(echo -n x)", ["x"]),
        ("$(echo -e 'x\\ty')", ["x", "y"]),
        ("$(echo -E 'x\\ty')", ["x\\ty"]),
        ("$(printf '%s.py\\n' x y)", ["x.py", "y.py"]),
        ("$(printf '%s%s' x y)", ["%s%s…"]),
        ("$(printf x)", ["x"]),
        ("$(date)", ["…"]),
        ("$(echo x | cat | tee)", ["x"]),
        ("$(echo x; echo y && echo z)", ["x", "y", "z"]),
    ],
)
def test_words_are_expanded_as_a_shell_expands_them(root, words, paths):
    line = f"ONE=x; TWO='x y'; EMPTY=; touch {words}"
    assert effects_of_line(line, root) == ", ".join(f"write {path}" for path in paths)


def test_the_home_and_temporary_folders_come_from_the_environment(root, monkeypatch):
    monkeypatch.setenv("HOME", "/users/me")
    monkeypatch.setenv("TMPDIR", "/scratch")
    assert effects_of_line("touch ~/a '~/b' $TMPDIR/c", root) == "write /users/me/a, write ~/b, write /scratch/c"
    assert effects_of_line("cd && touch a", root) == "write /users/me/a"
    assert effects_of_line("touch $(mktemp -t x) $(mktemp x)", root) == "write /scratch/x, write ./x"
    assert effects_of_line("touch $(mktemp -p src x)", root) == "write src/x"
    assert effects_of_line("cp a $(mktemp -d x)", root) == "read a, write ./x/a"
    assert effects_of_line("cp a $(mktemp)", root) == "read a, write /scratch/tmp.new"


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("echo > x 2>> y < a", "write x, write y, read a"),
        ("echo 2>&1 >&2 3>&-", ""),
        ("echo > 1", "write 1"),
        ("echo >& x", "write x"),
        ("echo >! x", "write x"),
        ("echo > ''", ""),
        ("> x", "write x"),
        ("touch > x y", "write x, write y"),
        ("cd src && echo > x", "write src/x"),
        ("! cd src > x", "write x"),
        ("echo | cat > x", "write x"),
        ("echo touch y | cat > x; sh x", "write x, read x, write y"),
        ("{ echo; echo; } > x", "write x"),
        ("touch x # ; touch y", "write x"),
        ("touch x\r\ntouch y\r\n", "write x, write y"),
        ("if true; then touch x; else touch y; fi", "write x, write y"),
        ("for name in x y; do touch $name; done", "write x, write y"),
        ("for name; do touch $name; done", "write …"),
        ("make_it() { touch $1; }; make_it x; make_it y", "write …, write x, write y"),
        ("make_all() { touch $@; }; make_all x y", "write …, write x, write y"),
        ("again() { again; }; again; touch x", "write x"),
        ("X=x; X=y true; touch $X", "write x"),
        ("X=y sh -c 'touch $X'", "write y"),
        ("X=x; (X=y); echo | X=z; touch $X", "write x"),
        ("EMPTY=; $EMPTY touch x; $EMPTY", "write x"),
        ("echo ${X:-$(touch x)} $((1 + $(touch y)))", "write x, write y"),
        ("/usr/bin/TOUCH.exe x", "write x"),
        ("echo 5$; touch x", "write x"),
        ("python@3.12 a", "read a"),
    ],
)
def test_every_command_and_redirection_of_a_line_is_found(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("cd -P src; touch x", "write src/x"),
        ("cd new && touch x", "write new/x"),
        ("true && cd new && touch x", "write new/x"),
        ("cd new || exit 1; touch x", "write new/x"),
        ("cd new || { echo no; exit 1; }; touch x", "write new/x"),
        ("cd new && true || exit; touch x", "write new/x"),
        ("cd new 2>&1 && touch x", "write new/x"),
        ("cd new && { true && true; touch x; }", "write new/x"),
        ("cd new && true 2>&1 | tee x && touch y", "write new/x, write new/y"),
        ("cd src && true 2>&1 | tee x; touch y", "write src/x, write src/y"),
        ("cd src && echo > x | cat", "write src/x"),
        ("true && cd src 2>&1 | cat; touch x", "write x"),
        ("CDPATH= cd src && touch x", "write src/x"),
        ("builtin cd src; touch x", "write src/x"),
        ("command cd src; touch x", "write src/x"),
        ("cd new && touch x; touch y", "write new/x, write new/y, write y"),
        ("cd new && true\ntouch x", "write new/x, write x"),
        ("cd new && true || touch x", "write new/x, write x"),
        ("cd new && true 2>&1 | cat; touch x", "write new/x, write x"),
        ("cd new || (exit 1); touch x", "write new/x, write x"),
        ("cd new && cd deeper && true; touch x", "write new/deeper/x, write x, write new/x"),
        ("cd new; touch x", "write new/x, write x"),
        ("(cd new)\ntrue && cd new\ntouch x", "write new/x, write x"),
        ("cd new || true; touch x", "write new/x, write x"),
        ("if true; then cd new; fi; touch x", "write new/x, write x"),
        ("true && cd new; touch x", "write new/x, write x"),
        ("mkdir new; cd new; touch x", "write new/…, write new/x"),
        ("mkdir -p new/deeper; cd new; touch x", "write new/deeper/…, write new/x"),
        ("cp -r src/deep new; cd new; touch x", "read src/deep, write new/./two.py, write new/x"),
        ("git init new; cd new; touch x", "write new/x"),
        ("git worktree add -b trial new; cd new; touch x", "write new/x"),
        ("cd $OTHER; touch x *", "write …/x, write …/*"),
        ("cd src; cd -; touch x", "write x"),
        ("pushd src; popd; touch x", "write x"),
        ("cd src; touch $PWD/x $OLDPWD/y", "write src/x, write y"),
        ("(cd src); cd docs | cat; touch x", "write x"),
    ],
)
def test_a_path_is_judged_from_each_folder_that_the_shell_may_be_in(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("cat <<'E'\ntouch x $(touch y)\nE", ""),
        ("cat <<E\ntouch x `touch y` \\`touch z\\`\nE", "write y"),
        ("cat <<E\n  $(touch y)\nE", "write y"),
        ("sh <<'E'\ntouch x\nE", "write x"),
        ("X=x; sh <<E\ntouch $X\nE", "write x"),
        ("cat <<'E' | sh\ntouch x\nE", "write x"),
        ("cat <<E > x\ntext\nE", "write x"),
        ("cat <<E | cat > x\ntext\nE", "write x"),
        ("tee <<E x\ntext\nE", "write x"),
        ("cat <<E && touch x\ntext\nE", "write x"),
        ("cat <<E; touch x\ntext\nE", "write x"),
        ("sh <<'E' 2>&1 | tail\ntouch x\nE", "write x"),
        ("sh <<< 'touch x'", "write x"),
    ],
)
def test_a_here_document_is_data_unless_a_shell_reads_it(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("sudo -u me nice -n 5 timeout -s KILL 3 touch x", "write x"),
        ("env -C src touch x; touch y", "write src/x, write y"),
        ("sudo -D src touch x", "write src/x"),
        ("env -S 'touch x' y", "write x, write y"),
        ("env A=1 X=x sh -c 'touch $X'", "write x"),
        ("env A=1", ""),
        ("command -v touch x", ""),
        ("sudo -v touch x", "write x"),
        ("command touch x", "write x"),
        ("npx -p name rimraf@5 x", "wipe x"),
        ("npx @scope/rimraf x", "wipe x"),
        ("npx", ""),
        ("uvx --from name touch x", "write x"),
        ("uv --directory src run --with name touch x; touch y", "write src/x, write y"),
        ("uv run --directory src touch x", "write src/x"),
        ("uv tool run touch x", "write x"),
        ("uv run rm -r src", "wipe src"),
        ("pnpm dlx touch x", "write x"),
        ("npm run touch x", ""),
        ("uv add touch x", ""),
        ("python3.12 -X dev -m twine upload", "publish"),
        ("python tool.py a -m reboot", "read a"),
        ("node -m twine upload", ""),
        ("eval touch x", "write x"),
        ("trap 'touch x' EXIT", "write x"),
        ("watch -n 1 touch -c x", "write x"),
        ("watch rm -r src", "wipe src"),
        ("flock -w 5 lock touch x", "write x"),
        ("flock lock -c 'touch x'", "write x"),
        ("flock lock git -c color.ui=never reset --hard", "discard"),
    ],
)
def test_a_wrapper_is_looked_through(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize("wrapper", WRAPPERS.split(", "))
def test_the_command_begins_after_a_wrappers_own_words(root, wrapper):
    assert effects_of_line(f"{wrapper} touch x", root) == "write x"


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("bash --norc -lc 'touch $0 $1' x y", "write x, write y"),
        ("bash -euo pipefail -c 'touch x'", "write x"),
        ("bash +x -c 'touch x'", "write x"),
        ("bash --rcfile a -c 'touch x'", "write x"),
        ("bash -c -- 'touch x'", "write x"),
        ("bash -c 'cd src'; touch x", "write x"),
        ("su me --command 'touch x'", "write x"),
        ("pwsh -ExecutionPolicy Bypass -Command 'touch x'", "write x"),
        ("bash -o errexit a", "read a"),
        ("bash a -c reboot", "read a"),
        ("echo 'touch x' | sh -", "write x"),
        ("echo 'touch x' | sh -s y", "write x"),
        ("echo 'touch x' > go; sh go", "write go, read go, write x"),
        ("echo 'touch x' > go; echo 'touch y' >> go; sh go", "write go, write go, read go, write x, write y"),
        ("echo 'touch x' 2> go; sh go", "write go, read go"),
        ("echo 'touch x' | tee go; sh < go", "write go, read go, read go, write x"),
        ("echo 'touch x' > go; cat go | sh", "write go, read go, read go, write x"),
        ("echo 'touch x' > go | sh", "write go"),
        ("echo 'sh go' > go; sh go", "write go, read go, read go"),
        ("echo 'cd src' > go; . go; touch x", "write go, read go, write src/x"),
        ("source", ""),
    ],
)
def test_a_shell_is_followed_into_its_command_its_input_and_a_script_that_the_line_wrote(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("echo x y | xargs -n 1 touch", "write x, write y"),
        ("echo x y | xargs -I % touch %.py", "write x.py, write y.py"),
        ("ls | xargs touch", "write …"),
        ("echo src | xargs rm -r", "wipe src"),
        ("echo touch x | xargs", ""),
        ("find -L src docs -delete", "wipe src, wipe docs"),
        ("find -name '*.pyc' -delete", "write ./…"),
        ("find src", ""),
        ("find src -exec rm {} +", "wipe src"),
        ("find src -name x -exec cat {} \\; -exec touch y \\;", "read src/…, write y"),
        ("find src -exec cat {}", "read src"),
        ("find src -exec rm -- {} \\; -exec date \\; -print", "wipe src"),
    ],
)
def test_find_and_xargs_run_their_command_on_what_they_are_given(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("make", ["make"]),
        ("perl -e 1", ["perl"]),
        ("sh a", ["sh"]),
        ("sh -c $LINE", ["sh", "\0"]),
        ("date | sh", ["sh", "\0"]),
        ("eval true", ["eval"]),
        ("patch -i fix.diff", ["patch"]),
        ("date; cat a; sh -c true; echo true | sh", []),
    ],
)
def test_code_that_the_line_does_not_show_may_write_anything(root, line, programs):
    effects = script.of_line(line, str(root))
    assert [effect.target for effect in effects if effect.kind == HIDDEN_WRITE] == programs


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("echo 'open", "could not be parsed"),
        ("(touch x", "could not be parsed"),
        ("env " * 60 + "true", "nested too deeply"),
        ("( " * 600 + "true" + " )" * 600, "nested too deeply"),
        ("touch " + "{x,y}" * 15, "more than 20,000 words"),
    ],
    ids=["open quote", "open bracket", "wrappers", "subshells", "braces"],
)
def test_a_line_that_cannot_be_followed_is_unreadable(root, line, reason):
    with pytest.raises(Unreadable, match=reason):
        script.of_line(line, str(root))


def test_a_list_of_words_is_not_expanded(root):
    assert described(script.of_words(["touch", "*", "it's $X"], str(root)), root) == "write *, write it's $X"


def test_powershell_that_reads_unlike_a_posix_shell_is_followed_as_far_as_it_can_be(root):
    effects = script.of_powershell("Remove-Item src\\deep; if ($x) { 1 }", str(root))
    assert described(effects, root) == "wipe src/deep"
