"""The Git address of a feed. The library that serves it and one that connects it must agree on its form."""

import hashlib
import re
from urllib.parse import urlsplit

REPOSITORY = "skills.git"
"""The repository's name below a feed's path. A clone's folder is named after it, and not after the secret."""
FEED_USER = "feed"
"""The user name that is sent with a feed's secret. The server accepts any."""
PLUGIN_FOLDER = "plugins/skillpin"
FOLDERS_WITHIN_SKILLS = f"{PLUGIN_FOLDER}/skills/*/*/"
"""A glob for the places where a SKILL.md is only a file of another skill, and was not approved as a skill itself."""
WHY_GONE = (
    "A feed also drops a skill that its library has quarantined or revoked, and such a recall does not pass down. "
    "Ask that library's admins why it is gone, and quarantine it here if in doubt."
)
"""What the owner of a gone skill is told if it came from another library's feed."""

# A secret has 48 digits. One that lost a few when it was copied must not be shown either.
_SECRET = re.compile(r"(?<=/)(?P<secret>skillpin_feed_[0-9a-f]{24}\w*)[^?#]*", re.IGNORECASE)
_LABEL_LENGTH = 8
_LABELLED_PATH = re.compile(rf"(?:^|/)feed/[0-9a-f]{{{_LABEL_LENGTH}}}/{re.escape(REPOSITORY)}$")


def split_feed_secret(text: str) -> tuple[str, str | None]:
    """Return a pasted address without a feed's secret, and that secret. Any other address comes back as it is.

    Each address of a feed leads to its repository. A label takes the secret's place, so that two feeds of one
    server remain two repositories.
    """
    found = _SECRET.search(text)
    if not found:
        return text, None
    label = hashlib.sha256(found["secret"].encode()).hexdigest()[:_LABEL_LENGTH]
    address = f"{text[: found.start()]}{label}/{REPOSITORY}{text[found.end() :]}"
    # With a scheme, HOST/feed/... cannot be taken for OWNER/REPO on GitHub.
    return (address if "://" in address else f"https://{address}"), found["secret"]


def is_from_feed(folder: str | None) -> bool:
    """Tell whether a skill's folder is where a feed, or a mirror of one, has its skills."""
    return (folder or "").startswith(f"{PLUGIN_FOLDER}/skills/")


def is_feed(url: str) -> bool:
    """Tell whether a source's address is that of a feed."""
    return bool(_LABELLED_PATH.search(urlsplit(url).path))
