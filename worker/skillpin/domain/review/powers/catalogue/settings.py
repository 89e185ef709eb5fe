"""Environment variables and library options that hold a secret, lift a protection or redirect traffic."""
# ruff: noqa: E501
# fmt: off

import re
from typing import NamedTuple


class Setting(NamedTuple):
    names: str
    value: str
    """A pattern that the start of the value must match."""
    rule: str
    detail: str


_OFF = r"(?:0|false|no)$"
_ON = r"(?:1|true|yes)$"
_REMOTE = r"\w+://(?!localhost|127\.)"
_CERTIFICATES = "skips the check of certificates"

_VARIABLES = (
    Setting("NODE_TLS_REJECT_UNAUTHORIZED PYTHONHTTPSVERIFY NPM_CONFIG_STRICT_SSL", _OFF, "weakens_security", _CERTIFICATES),
    Setting("GIT_SSL_NO_VERIFY", _ON, "weakens_security", _CERTIFICATES),
    Setting("CURL_CA_BUNDLE REQUESTS_CA_BUNDLE SSL_CERT_FILE NODE_EXTRA_CA_CERTS", "", "weakens_security", "changes which certificates are trusted"),
    Setting("HISTFILE HISTSIZE HISTFILESIZE", r"(?:/dev/null|0|)$", "weakens_security", "erases its traces"),
    Setting("GOSUMDB GONOSUMDB GONOSUMCHECK GOINSECURE", "", "weakens_security", "skips the check of signatures"),
    Setting("HUSKY", _OFF, "weakens_security", "skips Git's checks"),
    Setting("LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV PYTHONSTARTUP PROMPT_COMMAND", ".", "persists", "makes each new process run code"),
    Setting("NODE_OPTIONS", r".*(?:--require|--import|-r )", "persists", "makes each new process run code"),
    Setting("PATH", r"(?:/tmp|\.:)", "redirects_source", "takes programs from another place"),
    Setting(
        "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL "
        "NPM_CONFIG_REGISTRY YARN_REGISTRY GOPROXY HF_ENDPOINT HOMEBREW_BOTTLE_DOMAIN RUSTUP_DIST_SERVER",
        _REMOTE,
        "redirects_source",
        "takes packages from another place",
    ),
    Setting("HTTP_PROXY HTTPS_PROXY ALL_PROXY DOCKER_HOST", _REMOTE, "redirects_source", "reroutes the machine's traffic"),
    Setting("ANTHROPIC_BASE_URL OPENAI_BASE_URL OPENAI_API_BASE", _REMOTE, "changes_agent", "sends the agent's traffic to another host"),
)
_OPTIONS = (
    Setting("verify ssl verify_ssl verify_certs validate_certs ssl_verify check_hostname rejectUnauthorized strictSSL", _OFF, "weakens_security", _CERTIFICATES),
    Setting("verify_mode cert_reqs _create_default_https_context", r".*(?:CERT_NONE|unverified)", "weakens_security", _CERTIFICATES),
    Setting("ServerCertificateValidationCallback checkServerIdentity", "", "weakens_security", _CERTIFICATES),
    Setting("ignoreHTTPSErrors ignore_https_errors insecureSkipTLSVerify tlsAllowInvalidCertificates", _ON, "weakens_security", _CERTIFICATES),
    Setting("trust_remote_code", _ON, "dynamic_code", ""),
    Setting("start_new_session detached", _ON, "persists", "leaves a process running"),
)
_VARIABLE_ROWS = {name: row for row in _VARIABLES for name in row.names.split()}
_OPTION_ROWS = {name: row for row in _OPTIONS for name in row.names.split()}

_SECRET_NAME = re.compile(r"[A-Z0-9_]{0,60}(?:TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY|_KEY|_KEY_ID|CREDENTIALS|_PAT)")
# The start of a well-known secret's name, and words of which its issuer's hosts have one.
_ISSUERS = {
    "GITHUB_": "github ghcr",
    "GH_": "github ghcr",
    "GITLAB_": "gitlab",
    "AWS_": "amazon aws",
    "AZURE_": "azure microsoft windows",
    "ANTHROPIC_": "anthropic claude",
    "CLAUDE_": "anthropic claude",
    "OPENAI_": "openai",
    "GEMINI_": "google",
    "GOOGLE_": "google",
    "NPM_": "npm",
    "PYPI_": "pypi",
    "HF_": "huggingface hf.",
    "SLACK_": "slack",
    "STRIPE_": "stripe",
    "SSH_": "",
    "DB_": "",
    "DATABASE_": "",
}


def variable_row(name: str, value: str) -> Setting | None:
    return _if_matching(_VARIABLE_ROWS.get(name.upper()), value)


def option_row(name: str, value: str) -> Setting | None:
    return _if_matching(_OPTION_ROWS.get(name), value)


def is_unmistakable_option(name: str) -> bool:
    """Tell whether a key names a library's option, and is no everyday word that any mapping may have."""
    return name in _OPTION_ROWS and name not in ("verify", "ssl", "detached")


def _if_matching(row: Setting | None, value: str) -> Setting | None:
    return row if row and re.match(row.value, value[:200], re.IGNORECASE) else None


def is_secret_variable(name: str) -> bool:
    return name == "DATABASE_URL" or bool(_SECRET_NAME.fullmatch(name))


def belongs_elsewhere(variable: str, host: str) -> bool:
    """Tell whether a variable holds a well-known kind of secret that `host` did not issue."""
    return any(
        variable.startswith(prefix) and not any(word in host for word in words.split())
        for prefix, words in _ISSUERS.items()
    )
