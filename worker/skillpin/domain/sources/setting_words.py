"""Put the audit trail's record of a source's edit, such as `cooldown_seconds=259200`, into a person's words."""

import re

from skillpin.domain.common.units import format_duration

_LABELS = {
    "allow_large": "allowing large skills",
    "base_url": "the forge's address",
    "codeowners": "following CODEOWNERS",
    "cooldown_seconds": "the cooldown",
    "credential": "the credential",
    "danger_reviewers": "the reviewers of a danger",
    "exclude": "the excluded folders",
    "host_key": "the host key",
    "include": "the included folders",
    "interval_seconds": "the interval",
    "name": "the name",
    "owner": "the owner",
    "prefix": "the prefix",
    "prereleases": "counting pre-releases",
    "provider": "the provider",
    "ref": "the ref",
    "release_range": "the range of releases",
    "required_checks": "the required checks",
    "reviewers": "the reviewers",
    "self_review": "reviewing one's own change",
    "ssh_origin": "the SSH server",
    "subpath": "the folder",
    "tag_prefix": "the tag prefix",
    "url": "the address",
}
_SETTING = re.compile(rf"(?:^|, )({'|'.join(_LABELS)})=")
_WORDS = {"True": "on", "False": "off", "None": "none", "": "none"}
_WHEN_UNSET = {"interval_seconds": "manual", "owner": "the admins"}


def settings_in_words(recorded: str) -> str:
    """Return what follows the verb `set`, such as `the cooldown to 3d and the owner to olive`."""
    _, *parts = _SETTING.split(recorded)
    settings = zip(parts[::2], parts[1::2], strict=True)
    return " and ".join(f"{_LABELS[name]} to {_in_words(name, value)}" for name, value in settings) or recorded


def _in_words(name: str, value: str) -> str:
    if value == "None" and name in _WHEN_UNSET:
        return _WHEN_UNSET[name]
    if name.endswith("_seconds") and value.isdecimal():
        return format_duration(int(value))
    if name in ("exclude", "include", "required_checks"):
        value = ", ".join(item for _, item in re.findall(r"""(['"])(.*?)\1""", value))
    return _WORDS.get(value, value)
