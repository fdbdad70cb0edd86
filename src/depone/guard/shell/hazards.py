"""Commands that are refused for what they are: they publish, destroy, show a credential, or are a person's to run."""

from depone.guard.shell.session import Call

_BY_HAZARD = {
    "publish": "npm publish, npm unpublish, npm deprecate, pnpm publish, yarn publish, yarn npm publish, bun publish, "
    "lerna publish, changeset publish, semantic-release, vsce publish, jsr publish, deno publish, twine upload, "
    "uv publish, poetry publish, hatch publish, flit publish, pdm publish, maturin publish, maturin upload, "
    "cargo publish, cargo yank, gem push, gem yank, mvn deploy, mvnw deploy, gradle publish, gradlew publish, "
    "dotnet nuget push, nuget push, docker push, docker image push, podman push, helm push, goreleaser release, "
    "gh release create, gh release upload, gh release edit, gh pr merge, gh gist create, glab mr merge, "
    "terraform apply, mkdocs gh-deploy",
    "destroy": "gh repo delete, gh release delete, terraform destroy, mkfs, mke2fs, wipefs, shutdown, reboot, dropdb",
    "credential": "gh auth token, gcloud auth print-access-token, npm token",
    "person": "depone task approve, depone task answer, depone task close, depone allow, depone decide, "
    "depone waiver approve, depone review dismiss, depone review resolve, depone review delete, depone ledger prune",
    "own": "pip uninstall depone, pip3 uninstall depone, pipx uninstall depone, uv tool uninstall depone, "
    "uv pip uninstall depone",
}
_COMMANDS = [(hazard, phrase.split()) for hazard, text in _BY_HAZARD.items() for phrase in text.split(", ")]
_VALUED = "--filter -F --prefix -C --cwd --dir -w --workspace --registry -R --repo --config --manifest-path --format"


def note(call: Call) -> None:
    program = call.program.partition(".")[0]
    if not any(phrase[0] == program for _, phrase in _COMMANDS):
        return
    options, operands = call.split(_VALUED)
    words = [program, *(word for word in operands if not word.startswith("+"))]
    if "--help" in options or (words[:3] == ["depone", "allow", "list"]):
        return
    if program in ("mvn", "mvnw", "gradle", "gradlew"):  # Each operand is a goal of its own.
        words = [program, *(word for word in words if word in ("deploy", "publish"))]
    found = next((hazard for hazard, phrase in _COMMANDS if words[: len(phrase)] == phrase), "")
    if program in ("docker", "podman") and "--push" in options:
        found = "publish"
    elif words[:3] == ["gh", "pr", "review"] and ("--approve" in options or "-a" in options):
        found = "person"
    elif words[:2] == ["depone", "init"] and "--remove" in options:
        found = "own"
    trial = any(options.get(name, ["false"])[-1] != "false" for name in ("--dry-run", "--snapshot"))
    if found and not (trial and found == "publish"):
        call.flag(found)
    if program == "depone":
        call.write(call.split("--output")[0].get("--output", []))
