"""Commands that are refused for what they are: they publish, destroy, show a credential, or are a person's to run."""

from depone.guard.shell.session import Call, Options

# For each hazard, the words with which its commands begin. Commas part the commands.
_BY_HAZARD = {
    "publish": "npm publish, npm unpublish, npm deprecate, pnpm publish, yarn publish, yarn npm publish, bun publish, "
    "lerna publish, changeset publish, semantic-release, vsce publish, jsr publish, deno publish, twine upload, "
    "uv publish, poetry publish, hatch publish, flit publish, pdm publish, maturin publish, maturin upload, "
    "cargo publish, cargo yank, gem push, gem yank, mvn deploy, mvnw deploy, gradle publish, gradlew publish, "
    "dotnet nuget push, nuget push, docker push, docker image push, podman push, helm push, goreleaser release, "
    "gh release create, gh release upload, gh release edit, gh pr merge, gh gist create, glab mr merge, "
    "terraform apply, mkdocs gh-deploy",
    "destroy": "gh repo delete, gh release delete, terraform destroy, mkfs, mke2fs, wipefs, shutdown, reboot, dropdb, "
    "diskutil eraseDisk, diskutil eraseVolume, diskutil partitionDisk, tmutil delete, security delete-keychain, "
    "security delete-generic-password, security delete-internet-password, security delete-identity",
    "credential": "gh auth token, gcloud auth print-access-token, npm token, security dump-keychain, security export",
    "person": "depone task approve, depone task answer, depone task close, depone allow, depone decide, "
    "depone waiver approve, depone review dismiss, depone review resolve, depone review delete, depone ledger prune",
    "own": "pip uninstall depone, pip3 uninstall depone, pipx uninstall depone, uv tool uninstall depone, "
    "uv pip uninstall depone",
}
_FIND_PASSWORD = ("find-generic-password", "find-internet-password")
_VALUED = "--filter -F --prefix -C --cwd --dir -w --workspace --registry -R --repo --config --manifest-path --format"


def _commands_by_program() -> dict[str, list[tuple[list[str], str]]]:
    """Return each program's hazardous commands, as their first words and their hazard."""
    commands: dict[str, list[tuple[list[str], str]]] = {}
    for hazard, phrases in _BY_HAZARD.items():
        for phrase in phrases.split(", "):
            words = phrase.split()
            commands.setdefault(words[0], []).append((words, hazard))
    return commands


_COMMANDS = _commands_by_program()


def note(call: Call) -> None:
    """Flag a command if it is a hazard. For Depone's own commands, also note the file that `--output` writes."""
    program = call.program.partition(".")[0]  # As in `mkfs.ext4` and `npm.cmd`.
    if program not in _COMMANDS:
        return
    options, operands = call.split(_VALUED)
    # A word such as the one in `cargo +stable` chooses a toolchain.
    operands = [word for word in operands if not word.startswith("+")]
    if program in ("mvn", "mvnw", "gradle", "gradlew"):  # Each operand is a goal of its own.
        goals = [word.rpartition(":")[2] for word in operands]  # As in `:lib:publish`.
        operands = [goal for goal in goals if goal in ("deploy", "publish")]
    if "uninstall" in operands and "depone" in operands:  # It may be one package among several.
        operands = [*operands[: operands.index("uninstall") + 1], "depone"]
    words = [program, *operands]
    if "--help" in options or words[:3] == ["depone", "allow", "list"]:
        return
    hazard = _hazard_of(words, options)
    only_rehearses = hazard == "publish" and _is_dry_run(options)
    if hazard and not only_rehearses:
        call.flag(hazard)
    if program == "depone":
        depone_options, _ = call.split("--output")
        call.write(depone_options.values_of("--output"))


def _hazard_of(words: list[str], options: Options) -> str:
    """Return the hazard of a program with these operands and options, or an empty string."""
    program = words[0]
    if program in ("docker", "podman") and "--push" in options:
        return "publish"
    # Without these options, the Keychain shows only that it has the item.
    if program == "security" and options.has("-w -g") and any(word in _FIND_PASSWORD for word in words):
        return "credential"
    if words[:3] == ["gh", "pr", "review"] and options.has("--approve -a"):
        return "person"
    if words[:2] == ["depone", "init"] and "--remove" in options:
        return "own"
    for first_words, hazard in _COMMANDS[program]:
        if words[: len(first_words)] == first_words:
            return hazard
    return ""


def _is_dry_run(options: Options) -> bool:
    # An option's last value counts, and `--dry-run=false` switches it off.
    return any(name in options and options[name][-1] != "false" for name in ("--dry-run", "--snapshot"))
