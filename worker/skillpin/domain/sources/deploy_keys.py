"""Deploy keys: the key pairs with which sources sign in over SSH."""

from dataclasses import dataclass, field
from typing import Any, Self

from skillpin import redaction
from skillpin.errors import Refusal

_LONGEST_KEY = 20_000
_KEY_TYPES = ("ssh-ed25519 ", "ssh-rsa ", "ecdsa-sha2-")


@dataclass(frozen=True)
class DeployKey:
    """A key pair, with both halves as OpenSSH writes them."""

    private_key: str = field(repr=False)
    public_key: str

    def __post_init__(self) -> None:
        redaction.register(self.private_key)

    @classmethod
    def generate(cls) -> Self:
        """Make a new Ed25519 key pair."""
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return cls._of(Ed25519PrivateKey.generate())

    @classmethod
    def read(cls, text: str) -> Self:
        """Read a private key in OpenSSH's or PEM format, whatever its line ends and indentation."""
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_private_key

        data = "\n".join(line.strip() for line in text[:_LONGEST_KEY].strip().splitlines()).encode(errors="replace")
        load = load_ssh_private_key if b"BEGIN OPENSSH" in data else load_pem_private_key
        try:
            key = cls._of(load(data + b"\n", password=None))
        except TypeError:
            raise _invalid("That key has a passphrase. Give a copy without one; it is stored encrypted.") from None
        except (ValueError, UnsupportedAlgorithm):
            raise _invalid(_why_unreadable(text.strip())) from None
        if not key.public_key.startswith(_KEY_TYPES):
            raise _invalid("That kind of key is out of date. Give an Ed25519, ECDSA or RSA key.")
        return key

    @classmethod
    def _of(cls, key: Any) -> Self:
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

        private_key = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
        public_key = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
        return cls(private_key.decode(), public_key.decode())


def _why_unreadable(text: str) -> str:
    if text.startswith(_KEY_TYPES) or "PUBLIC KEY" in text:
        return "That is the public half of a key. Give the private one, whose file does not end in .pub."
    if text.startswith("PuTTY"):
        return "That key is in PuTTY's format. Export it as an OpenSSH key, and give that."
    return "That is not a private key for SSH. Give all of it, from its BEGIN line to its END line."


def _invalid(message: str) -> Refusal:
    return Refusal("invalid_key", message)
