"""The keys that encrypt secrets: AES-256-GCM, with a key and its id derived from text by HKDF."""

import os
import secrets
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from skillpin import redaction
from skillpin.domain.common import remedies
from skillpin.domain.common.decoding import decode
from skillpin.errors import Refusal, SyncFailure
from skillpin.services.core.database import make_home
from skillpin.settings import Settings

_NONCE_BYTES = 12


@dataclass(frozen=True)
class Key:
    """One encryption key, derived from a line of text."""

    text: str = field(repr=False)

    def _derive(self, purpose: bytes, length: int) -> bytes:
        return HKDF(SHA256(), length, salt=b"skillpin", info=purpose).derive(os.fsencode(self.text))

    @property
    def id(self) -> str:
        """The id that is stored beside each secret, to say which key encrypted it."""
        return self._derive(b"key id", 8).hex()

    @property
    def cipher(self) -> AESGCM:
        """The AES-GCM cipher of this key."""
        return AESGCM(self._derive(b"encryption", 32))

    def encrypt(self, text: str, purpose: str) -> bytes:
        """Encrypt `text`, so that it decrypts only for the same `purpose`."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self.cipher.encrypt(nonce, text.encode(), purpose.encode())

    def decrypt(self, encrypted: bytes, purpose: str) -> str:
        """Decrypt what `encrypt` returned."""
        return self.cipher.decrypt(encrypted[:_NONCE_BYTES], encrypted[_NONCE_BYTES:], purpose.encode()).decode()


@dataclass(frozen=True)
class Keyring:
    """The keys of this installation. The first one encrypts, and any of them decrypts."""

    keys: tuple[Key, ...]

    @classmethod
    def load(cls, settings: Settings) -> Self:
        """Load the keys from the settings, or else from the key file."""
        texts = f"{settings.secret_key or _read_key_file(settings)}\n{settings.old_secret_key or ''}"
        keys = tuple(Key(line.strip()) for line in texts.splitlines() if line.strip())
        for key in keys:
            redaction.register(key.text)
        return cls(keys)

    @classmethod
    def for_sealing(cls, settings: Settings) -> Self:
        """Load the keys, and create the key file if there is no key yet. The caller holds the secrets' lock."""
        if not settings.secret_key and not _read_key_file(settings).strip():
            renew_key_file(settings, keep=())
        return cls.load(settings)

    @property
    def ids(self) -> list[str]:
        """The ids of the keys, beginning with the one that encrypts."""
        return [key.id for key in self.keys]

    def seal(self, secret: str, purpose: str) -> tuple[str, bytes]:
        """Encrypt a secret, and return the key's id and the ciphertext.

        It decrypts only for the same `purpose`, such as a token's host.
        """
        key = self.keys[0]
        return key.id, key.encrypt(secret, purpose)

    def unseal(self, key_id: str, sealed: bytes, purpose: str, what: str) -> str:
        """Decrypt a secret and register it for redaction. `what` names it in an error."""
        key = next((key for key in self.keys if key.id == key_id), None)
        if not key:
            raise wrong_key(what, key_id)
        try:
            secret = key.decrypt(sealed, purpose)
        except (InvalidTag, ValueError):
            raise SyncFailure("credential_damaged", f"{what} was altered in the database. Set it again.") from None
        redaction.register(secret)
        return secret


def wrong_key(what: str, key_id: str) -> SyncFailure:
    """Build the failure for a secret whose key this installation does not have."""
    return SyncFailure(
        "wrong_key",
        f"{what} is encrypted with another key (id {key_id}). Restore that key in SKILLPIN_SECRET_KEY or "
        "SKILLPIN_HOME/secret.key.",
        remedy=remedies.GIVE_SECRETS_AGAIN,
    )


def _read_key_file(settings: Settings) -> str:
    try:
        return decode(settings.key_file.read_bytes()).text
    except FileNotFoundError:
        return ""
    except OSError as error:
        message = f"{settings.key_file} cannot be read: {error.strerror}. Check its permissions."
        raise Refusal("key_unreadable", message) from None


def renew_key_file(settings: Settings, keep: Collection[str]) -> None:
    """Write a new key to the top of the key file. The keys whose ids are in `keep` stay, so a crash loses no secret."""
    kept = [line for line in _read_key_file(settings).split() if Key(line).id in keep]
    make_home(settings)
    descriptor, draft = tempfile.mkstemp(dir=settings.home, prefix=".key-")
    with open(descriptor, "w") as file:
        file.write("".join(f"{line}\n" for line in (secrets.token_hex(32), *kept)))
        file.flush()
        os.fsync(descriptor)
    os.replace(draft, settings.key_file)
    folder = os.open(settings.home, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
