"""Ed25519 keys, in PEM."""

import base64
import hashlib
import re

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from depone.core.errors import DeponeError

_MAKE = "`depone attest keygen` makes one."


def generate() -> tuple[bytes, bytes]:
    """The private key and the public one."""
    key = Ed25519PrivateKey.generate()
    return (
        key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()),
        key.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo),
    )


def private(text: str, name: str) -> Ed25519PrivateKey:
    try:
        key = forms.load_pem_private_key(text.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise DeponeError(f"{name} is not an unencrypted Ed25519 private key in PEM.", _MAKE)
    return key


def public(text: str, name: str) -> Ed25519PublicKey:
    """From PEM, or from the one line between its markers."""
    try:
        key = forms.load_der_public_key(base64.b64decode(re.sub(r"-----[A-Z ]+-----", "", text)))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise DeponeError(f"{name} is not an Ed25519 public key.", f"Use the file that ends in .pub; {_MAKE}")
    return key


def id_of(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes(forms.Encoding.DER, forms.PublicFormat.SubjectPublicKeyInfo)).hexdigest()
