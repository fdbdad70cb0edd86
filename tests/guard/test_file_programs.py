"""Which files each program is taken to read and write. The commands are only judged, and never run."""

import pytest

from plain_workspace import effects_of_line, work_tree


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return work_tree(tmp_path_factory.mktemp("programs"))


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("cat a - b", "read a, read b"),
        ("cat -- -n", "read -n"),
        ("ls -l .env; stat .env", ""),
        ("unheard-of a missing", "read a"),
        ("unheard-of --key=.env @b", "read .env, read b"),
        ("unheard-of --env-file .env --env-file=.env", ""),
        ("unheard-of --env-file .env a", "read a"),
        ("grep a b", "read b"),
        ("grep -m 1 -e x a b", "read a, read b"),
        ("grep '' .env", "read .env"),
        ("grep -i '' .env", "read .env"),
        ("grep -i .old .env", "read .env"),
        ("sed '' .env", "read .env"),
        ("sed -n '' .env", "read .env"),
        ("sed -n 1p a", "read a"),
        ("awk -i library 1 a", "read a"),
        ("jq .name a", "read a"),
        ("sort -k 2 a", "read a"),
    ],
)
def test_a_program_reads_the_files_that_it_may_show(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("sed -i s/x/y/ a", "write a"),
        ("sed -i.bak s/x/y/ a", "write a"),
        ("sed -i .bak s/x/y/ a", "write a"),
        ("sed -Ei '' s/x/y/ a", "write a"),
        ("sed -i s/x/y/ .bak", "write .bak"),
        ("sed -i s/x/y/ api.py", "write api.py"),
        ("sed -es/i./y/ -i a", "write a"),
        ("perl -pi.orig -e s/x/y/ a", "write a"),
        ("gawk -i inplace 1 a", "write a"),
        ("yq -i .x=1 a", "write a"),
        ("prettier --config b --write a missing", "read b, read a, write a"),
        ("prettier --check a", "read a"),
        ("dos2unix a", "read a, write a"),
        ("touch -r a new", "write new"),
        ("touch a -d yesterday", "write a"),
        ("truncate -s 0 a", "write a"),
        ("uniq -f 1 a b", "write b"),
        ("zip out.zip a b", "write out.zip"),
        ("tee -a a b", "write a, write b"),
        ("sort -o b a", "read a, write b"),
        ("dd if=a of=b count=1", "read a, write b"),
        ("chmod 600 a", "write a"),
        ("chmod -x a", "write a"),
        ("chown -R me src", "write-all src"),
        ("mkdir -m 700 new src", "write new/…"),
        ("install -d new", "write new/…"),
        ("Set-Content a text", "write a"),
        ("Out-File -Encoding utf8 -FilePath a", "write a"),
        ("Set-Content -Path", ""),
    ],
)
def test_a_program_writes_the_files_that_it_edits_or_makes(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("rm a b", "wipe a, wipe b"),
        ("rm -rf src", "wipe src"),
        ("rimraf src", "wipe src"),
        ("rm src", "write src"),
        ("rm src/$NAME", "write src/…"),
        ("mkdir new && rm new", "write new/…, write new"),
    ],
)
def test_only_a_recursive_removal_wipes_a_folder(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("cp a new", "read a, write new"),
        ("cp a src", "read a, write src/a"),
        ("cp a new/", "read a, write new/a"),
        ("cp a b new", "read a, write new/a, read b, write new/b"),
        ("cp -t new a", "read a, write new/a"),
        ("cp -T a src", "read a, write src"),
        ("cp -n a src", "read a, write src/a"),
        ("cp -r src/ docs", "read src/, write docs/src/./one.py, write docs/src/deep/two.py"),
        ("cp -r empty new", "read empty, write new/…"),
        ("cp $SOURCE new", "read …, write new"),
        ("cp a", ""),
        ("cp a ''", ""),
        ("mv a new", "write-all a, write new"),
        ("mv a b docs", "write-all a, write docs/a, write-all b, write docs/b"),
        ("install -m 644 a new", "read a, write new"),
        ("cp -d a new", "read a, write new"),
    ],
)
def test_a_copy_or_move_writes_where_its_files_arrive(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("cp .env.example .env.local", ""),
        ("cp .env.example .env", "read .env.example, write .env"),
        ("cp .env.example new", "read .env.example, write new"),
        ("cp a .env.local", "read a, write .env.local"),
        ("mv .env.example .env.local", "write-all .env.example, write .env.local"),
    ],
)
def test_only_copying_a_sample_to_a_new_env_file_is_no_write_of_credentials(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("ln -s /opt/tool", "write ./tool"),
        ("ln -sf a b", "wipe b"),
        ("ln -s a src", "write src/a"),
        ("ln -s a b src", "write src/a, write src/b"),
        ("ln -sfn a src", "wipe src"),
        ("ln a new; cat new", "write new, write a, read new, read a"),
        ("ln -s one.py src/new; touch src/new", "write src/new, write src/new, write src/one.py"),
        ("ln -s src new; touch new/x newer", "write new, write new/x, write src/x, write newer"),
    ],
)
def test_a_link_that_the_line_makes_is_followed_afterwards(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("tar xf in.tar", "write ./…"),
        ("tar -xzf in.tar -C src", "write src/…"),
        ("tar czf out.tar a", "read a, write out.tar"),
        ("tar --create --file out.tar a", "read a, write out.tar"),
        ("tar tf in.tar a", ""),
        ("tar", ""),
        ("unzip in.zip -d src", "write src/…"),
        ("sqlite3 .git/depone/ledger.sqlite .tables", "write .git/depone/ledger.sqlite"),
        ("sqlite3 app.db .tables", ""),
        ("sqlite3", ""),
    ],
)
def test_archives_and_databases_are_written_only_by_the_commands_that_change_them(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("patch -p1 < fix.diff", "read fix.diff, write src/one.py"),
        ("patch -p2 -i fix.diff", "write one.py"),
        ("cat fix.diff | patch -d docs; touch a", "read fix.diff, write docs/src/one.py, write a"),
        ("patch a fix.diff -o b", "write a, write b"),
        ("patch --dry-run -i fix.diff", ""),
        ("patch -i missing.diff", ""),
        ("patch -i - <<< 'rename to b'", "write b"),
        ("echo 'rename to b' > new.diff; patch -i new.diff", "write new.diff, write b"),
        ("apply_patch '*** Add File: new'", "write new"),
        ("apply_patch <<< '*** Delete File: a'", "write a"),
    ],
)
def test_a_patch_writes_the_files_that_it_names(root, line, effects):
    assert effects_of_line(line, root) == effects
