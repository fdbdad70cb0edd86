"""Ed25519 keys, in PEM."""

import base64
import hashlib
import re

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_der_public_key,
    load_pem_private_key,
)

from depone.core.errors import DeponeError

_HOW_TO_MAKE_ONE = "`depone attest keygen` makes one."


def generate() -> tuple[bytes, bytes]:
    """Return a new private key and its public one, both in PEM."""
    key = Ed25519PrivateKey.generate()
    private_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    public_pem = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return private_pem, public_pem


def private(text: str, name: str) -> Ed25519PrivateKey:
    """Return the private key in a PEM text. Raises DeponeError, with `name`, if there is none."""
    try:
        key = load_pem_private_key(text.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise DeponeError(f"{name} is not an unencrypted Ed25519 private key in PEM.", _HOW_TO_MAKE_ONE)
    return key


def public(text: str, name: str) -> Ed25519PublicKey:
    """Return the public key in a PEM text, or in the one line between its markers.

    Raises DeponeError, with `name`, if there is none.
    """
    without_markers = re.sub(r"-----[A-Z ]+-----", "", text)
    try:
        key = load_der_public_key(base64.b64decode(without_markers))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise DeponeError(
            f"{name} is not an Ed25519 public key.", f"Use the file that ends in .pub; {_HOW_TO_MAKE_ONE}"
        )
    return key


def id_of(key: Ed25519PublicKey) -> str:
    """Return the SHA-256 of a key, which is the same however the key was written."""
    der = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(der).hexdigest()
