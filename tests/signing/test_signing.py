import base64
import json
import os
import subprocess
from datetime import date, timedelta

import pytest

from depone.core.digest import digest
from depone.core.errors import DeponeError
from depone.governance.commands import attest
from depone.governance.commands import decisions as deciding
from support import BROKEN, CALC, FIXED, NODE_MODULES, REGRESSION, SEARCHED, TESTS, needs, policy, pr

YESTERDAY = str(date.today() - timedelta(2))


@pytest.fixture
def keys(tmp_path):
    return {name: (attest.keygen(tmp_path / name), tmp_path / name)[1] for name in "abc"}


def signer(key, **more):
    return {"name": key.name, "key": key.with_suffix(".pub").read_text(), "roles": ["source"], **more}


def signed(result, *keys, stage="source", provenance=None):
    file = keys[0].with_name("bundle.json")
    file.write_text(result.json)
    for key in keys:
        file.write_text(attest.sign(file, key, stage, provenance))
    return file


@needs("cosign")
def test_depone_and_cosign_verify_the_same_bundle_and_reject_the_same(project, tmp_path):
    project.commit({"说明.md": "one"}).commit({"说明.md": "two"})
    key, result, bundle, root = (tmp_path / name for name in ("key", "result.json", "bundle.json", "root.json"))
    result.write_text(project.read(base="HEAD~1").json)
    assert (project.cli("attest", "keygen", "--output", key).returncode, key.stat().st_mode & 0o777) == (0, 0o600)
    assert project.cli("attest", "sign", result, "--key", key, "--output", bundle).returncode == 0
    root.write_text('{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}')

    def verdicts(commit):
        words = [
            "--insecure-ignore-tlog",
            "--trusted-root",
            root,
            "--type",
            "urn:depone:evidence:v1",
            "--bundle",
            bundle,
        ]
        words += ["--key", f"{key}.pub", "--digest", commit, "--digestAlg", "gitCommit"]
        alone = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "cosign", "verify-blob-attestation"]
        theirs = subprocess.run([*alone, *words], env={"PATH": SEARCHED, "HOME": str(tmp_path)}, capture_output=True)
        return theirs.returncode, project.cli(
            "attest", "verify", bundle, "--key", f"{key}.pub", "--commit", commit
        ).returncode

    head, other = project.git("rev-parse", "HEAD", "HEAD~1").split()
    assert (verdicts(head), verdicts(other)) == ((0, 0), (1, 1))
    held = json.loads(bundle.read_text())
    payload = base64.b64decode(held["dsseEnvelope"]["payload"]).replace(b'"ready"', b'"READY"')
    held["dsseEnvelope"]["payload"] = base64.b64encode(payload).decode()
    bundle.write_text(json.dumps(held))
    assert verdicts(head) == (1, 1)
    result.write_text(result.read_text().replace('"ready"', '"blocked"'))
    with pytest.raises(DeponeError, match="was edited"):
        attest.sign(result, key, "source", None)


@needs("vitest")
def test_javascript_reaches_the_same_digest():
    awkward = {
        "\U0001f600": [1e21, 1e-7, -0.0, 0.1 + 0.2, 2**53 - 1, 5e-324, 1.0],
        "\ufb33": '\u2028\x7f\x00é"',
        "": {"a": None},
    }
    script = (
        "const c = (await import('canonicalize')).default, {createHash} = await import('node:crypto');"
        "console.log(createHash('sha256').update(c(JSON.parse(process.argv[1]))).digest('hex'))"
    )
    command = ["node", "--input-type=module", "-e", script, json.dumps(awkward)]
    assert subprocess.check_output(command, cwd=NODE_MODULES.parent, text=True).strip() == digest(awkward)


def test_a_trust_file_has_roles_thresholds_periods_rotation_and_revocation(project, keys, tmp_path):
    a, b, c = keys.values()
    (slsa := tmp_path / "slsa.json").write_text('{"predicateType": "https://slsa.dev/provenance/v1"}')
    bundle = signed(project.commit().read({"a.md": "a"}), a, b, provenance=slsa)

    def said(*signers, needed=1, **more):
        (trust := tmp_path / "trust.yml").write_text(json.dumps({"signers": signers, "thresholds": {"source": needed}}))
        return attest.verify(attest.VerifyRequest(bundle=bundle, trust=trust, **more)).message

    assert said(signer(a), signer(b), signer(c), needed=2, provenance=slsa) == "Verified: signed by a, b."
    assert said(signer(a, validUntil=YESTERDAY), signer(b, name="a")) == "Verified: signed by a."
    assert "needs 2" in said(signer(a), signer(b, name="A"), needed=2)
    assert "needs 2" in said(signer(a), signer(a, name="twin"), needed=2)
    assert "revoked" in said(signer(a), signer(a, revoked=True))
    assert "outside its period" in said(signer(a, validFrom="2999-01-01"))
    assert "lacks the role" in said(signer(a, roles=["build"]))
    assert "no signature matches" in said(signer(c))
    assert "source evidence" in said(signer(a), stage="deployment")
    assert "does not link" in said(signer(a), provenance=bundle)


def test_a_signed_check_counts_at_the_gate_only_for_its_own_tree_and_policy(project, hub, keys):
    a, b, _ = keys.values()
    trusting = policy(f"trust: {json.dumps({'signers': [signer(a, roles=['source', 'build'])]})}")
    project.calc(trusting).git("remote", "add", "origin", "https://github.com/acme/calc")
    result = project.check({"calc.py": BROKEN})
    pull = hub.propose({"calc.py": BROKEN}, {"calc.py": CALC, "tests/test_calc.py": TESTS, **trusting})

    def offered(*keys, **more):
        return pr(attestation=signed(result, *keys, **more))

    assert "another tree" in offered(a)["attestation:check"].reason
    hub.tree_ids[pull.head] = result.assessment.subject.tree
    counted = offered(a)
    assert (counted.verdict, counted["tests:pass"].source, counted["attestation:check"].state) == (
        "blocked",
        "local_run",
        "verified",
    )
    assert (offered(b).verdict, "build evidence" in offered(a, stage="build")["attestation:check"].reason) == (
        "needs_evidence",
        True,
    )
    stricter = {name: text + "protectedPaths: [x]\n" for name, text in trusting.items()}
    hub.tree_ids[hub.propose({"calc.py": BROKEN}, stricter).head] = result.assessment.subject.tree
    assert "another policy" in offered(a)["attestation:check"].reason


def test_a_check_signed_from_a_later_base_cannot_vouch_for_an_earlier_silencing(project, hub, keys):
    trusting = policy(f"trust: {json.dumps({'signers': [signer(keys['a'])]})}")
    skipped = TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")
    project.calc(trusting | {"calc.py": BROKEN, "tests/test_calc.py": skipped})
    project.git("remote", "add", "origin", "https://github.com/acme/calc")
    change = {"calc.py": BROKEN.replace("n // 2", "n / 2"), "tests/test_calc.py": skipped + REGRESSION}
    result = project.check(change)
    pull = hub.propose(change, {"calc.py": CALC, "tests/test_calc.py": TESTS, **trusting})
    hub.tree_ids[pull.head] = result.assessment.subject.tree
    offered = pr(attestation=signed(result, keys["a"]))
    assert (result.verdict, offered["attestation:check"].state) == ("ready", "verified")
    assert (offered.verdict != "ready", offered["tests:integrity"].settled) == (True, False)


def test_a_decision_goes_stale_with_its_subject_and_is_corrected_by_a_new_entry(project):
    def states():
        return [one.freshness for one in deciding.decisions(project.root).decisions]

    project.commit({"calc.py": CALC}).write({"calc.py": FIXED})
    assert "has not been checked" in project.cli("decide", "approve").stderr
    checked = project.read().assessment
    (first,) = json.loads(project.cli("decide", "approve", "--by", "alice", "--format", "json").stdout)["decisions"]
    assert (first["evidenceDigest"], first["atTerminal"], states()) == (checked.content_digest, os.isatty(0), ["fresh"])
    deciding.decide(project.root, "reject", None, "On second thought", "alice", True, first["entry"])
    assert states() == ["stale", "fresh"]
    project.write({"calc.py": BROKEN})
    assert states() == ["stale", "stale"]


def test_a_key_that_is_made_in_the_work_tree_stays_out_of_git(project):
    project.commit({"keys/a.md": "a", ".gitignore": "!kept.key\n"})
    attest.keygen(project.root / "keys/c i[1].key")
    assert project.git("status", "--short") == ""
    with pytest.raises(DeponeError, match="would not ignore"):
        attest.keygen(project.root / "kept.key")
    assert not (project.root / "kept.key").exists()


def test_a_commit_may_be_named_as_git_names_it_and_may_be_made_after_its_check(project, keys, monkeypatch):
    monkeypatch.chdir(project.commit({"a.md": "one"}).root)

    def said(bundle, commit):
        request = attest.VerifyRequest(bundle=bundle, key=keys["a"].with_suffix(".pub"), commit=commit)
        return attest.verify(request).message

    bundle = signed(project.read({"a.md": "two"}), keys["a"])
    assert "uncommitted work" in said(bundle, "HEAD")
    project.commit()
    assert said(bundle, "HEAD").startswith("Verified")
    bundle = signed(project.read(base="HEAD~1"), keys["a"])
    assert [said(bundle, name)[:8] for name in ("HEAD", "main", "HEAD~1", "")] == ["Verified"] * 2 + ["Not veri"] * 2
    assert "names no commit" in said(bundle, "absent")
