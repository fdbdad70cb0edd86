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

# The types of predicate that Depone signs.
EVIDENCE = "urn:depone:evidence:v1"
POLICY = "urn:depone:policy:v1"
CHECKPOINT = "urn:depone:checkpoint:v1"

_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
_MOST_SIGNATURES = 100


@dataclass(frozen=True)
class Envelope:
    """A statement's bytes, and the signatures over them. `hint` is the id of the key that signed last.

    A signature is always checked against the bytes as they were stored, and never against a new serialisation.
    """

    payload: bytes
    signatures: tuple[bytes, ...] = ()
    hint: str = ""

    @classmethod
    def around(cls, kind: str, subjects: Sequence[tuple[str, Mapping[str, str]]], predicate: Any) -> "Envelope":
        """Return an unsigned envelope around a new statement. Each subject is a name and its digests."""
        named = [{"name": name, "digest": dict(digests)} for name, digests in subjects]
        statement: Any = {"_type": _STATEMENT_TYPE, "subject": named, "predicateType": kind, "predicate": predicate}
        return cls(rfc8785.dumps(statement))

    @classmethod
    def read(cls, text: str, name: str) -> "Envelope":
        """Return the envelope in a bundle's text, unchecked. Raises DeponeError, with `name`, if there is none."""
        try:
            envelope = from_json(text)["dsseEnvelope"]
            signatures = tuple(_from_base64(signature["sig"]) for signature in envelope["signatures"])
            if envelope["payloadType"] == _PAYLOAD_TYPE and len(signatures) <= _MOST_SIGNATURES:
                return cls(_from_base64(envelope["payload"]), signatures)
        except (ValueError, LookupError, TypeError, AttributeError):
            pass  # Every way of being malformed gets the one message below.
        raise DeponeError(f"{name} is not a Sigstore bundle with an in-toto statement.", "Name one that Depone signed.")

    @property
    def content(self) -> tuple[str, dict[str, Any]]:
        """The predicate's type and the predicate, which are empty if there is no statement."""
        try:
            statement = from_json(self.payload)
            if statement["_type"] != _STATEMENT_TYPE:
                return "", {}
            return str(statement["predicateType"]), dict(statement["predicate"])
        except (ValueError, LookupError, TypeError):
            return "", {}

    def signed(self, key: Ed25519PrivateKey) -> "Envelope":
        """Return a copy that also has this key's signature."""
        signature = key.sign(self._bytes_to_sign)
        # A key always gives the same signature for the same bytes, so signing twice adds nothing.
        signatures = tuple(dict.fromkeys([*self.signatures, signature]))
        return Envelope(self.payload, signatures, keys.id_of(key.public_key()))

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        """Return whether any of the signatures is this key's."""
        for signature in self.signatures:
            try:
                key.verify(signature, self._bytes_to_sign)
            except InvalidSignature:
                continue
            return True
        return False

    def text(self) -> str:
        """Return the bundle as JSON. This is the stored format of every signed file."""
        envelope = {
            "payloadType": _PAYLOAD_TYPE,
            "payload": _to_base64(self.payload),
            "signatures": [{"sig": _to_base64(signature)} for signature in self.signatures],
        }
        bundle = {
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": {"publicKey": {"hint": self.hint}},
            "dsseEnvelope": envelope,
        }
        return json.dumps(bundle, indent=2) + "\n"

    @property
    def _bytes_to_sign(self) -> bytes:
        """DSSE's pre-authentication encoding, which binds the payload to its type."""
        return b"DSSEv1 %d %s %d %s" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(self.payload), self.payload)


def _to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _from_base64(text: str) -> bytes:
    # DSSE allows the URL-safe alphabet too.
    standard = text.replace("-", "+").replace("_", "/")
    return base64.b64decode(standard, validate=True)
