"""An in-toto Statement, in a DSSE envelope, in a Sigstore bundle."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic_core import from_json

from depone.core.errors import DeponeError
from depone.signing import keys

EVIDENCE, POLICY, CHECKPOINT = (f"urn:depone:{kind}:v1" for kind in ("evidence", "policy", "checkpoint"))
_PAYLOAD_TYPE, _STATEMENT = "application/vnd.in-toto+json", "https://in-toto.io/Statement/v1"
_MOST_SIGNATURES = 100


@dataclass(frozen=True)
class Envelope:
    """A signature is always checked against the bytes as they were stored."""

    payload: bytes
    signatures: tuple[bytes, ...] = ()
    hint: str = ""

    @classmethod
    def around(cls, kind: str, subjects: Sequence[tuple[str, Mapping[str, str]]], predicate: Any) -> "Envelope":
        named = [{"name": name, "digest": dict(digests)} for name, digests in subjects]
        statement: Any = {"_type": _STATEMENT, "subject": named, "predicateType": kind, "predicate": predicate}
        return cls(rfc8785.dumps(statement))

    @classmethod
    def read(cls, text: str, name: str) -> "Envelope":
        try:
            held = from_json(text)["dsseEnvelope"]
            signatures = tuple(_decoded(one["sig"]) for one in held["signatures"])
            if held["payloadType"] == _PAYLOAD_TYPE and len(signatures) <= _MOST_SIGNATURES:
                return cls(_decoded(held["payload"]), signatures)
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise DeponeError(f"{name} is not a Sigstore bundle with an in-toto statement.", "Name one that Depone signed.")

    @property
    def content(self) -> tuple[str, dict[str, Any]]:
        """The predicate's type and the predicate, which are empty if there is no statement."""
        try:
            statement = from_json(self.payload)
            return (
                (str(statement["predicateType"]), dict(statement["predicate"]))
                if statement["_type"] == _STATEMENT
                else ("", {})
            )
        except (ValueError, LookupError, TypeError):
            return "", {}

    def signed(self, key: Ed25519PrivateKey) -> "Envelope":
        return Envelope(
            self.payload, tuple(dict.fromkeys([*self.signatures, key.sign(self._signed)])), keys.id_of(key.public_key())
        )

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        for signature in self.signatures:
            try:
                key.verify(signature, self._signed)
            except InvalidSignature:
                continue
            return True
        return False

    def text(self) -> str:
        signatures = [{"sig": base64.b64encode(sig).decode()} for sig in self.signatures]
        held = {
            "payloadType": _PAYLOAD_TYPE,
            "payload": base64.b64encode(self.payload).decode(),
            "signatures": signatures,
        }
        bundle = {
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": {"publicKey": {"hint": self.hint}},
            "dsseEnvelope": held,
        }
        return json.dumps(bundle, indent=2) + "\n"

    @property
    def _signed(self) -> bytes:
        return b"DSSEv1 %d %s %d %s" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(self.payload), self.payload)


def _decoded(text: str) -> bytes:
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)
