"""The one redactor."""

import base64
import logging

import pytest

from skillpin import logs, redaction
from skillpin.settings import Settings


def test_a_setting_stays_masked_while_tokens_come_and_go():
    redaction.register_password("postgresql://me:a%2Fpassword@db/skillpin")
    for number in range(2000):
        redaction.register(f"hourly/token-{number:04}")
    forms = ["a/password", "a%2Fpassword", "hourly/token-1999", base64.b64encode(b"hourly/token-1999").decode()]
    assert redaction.redact(" ".join(forms)) == " ".join(["[redacted]"] * 4)
    assert redaction.redact("hourly/token-0000") == "hourly/token-0000"


@pytest.mark.parametrize(
    "text", ["https://me:never-seen@host/a", "Authorization: Basic never-seen", f"ghs_1.never-seen{'x' * 500}"]
)
def test_what_has_the_shape_of_a_secret_is_masked_unregistered(text):
    assert "never-seen" not in redaction.redact(text)


@pytest.mark.parametrize("log_format", ["TEXT", "JSON"])
def test_a_log_line_is_redacted_and_escaped_with_its_traceback(tmp_path, capsys, monkeypatch, log_format):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "captureWarnings", lambda capture: None)
    logs.log_to_stderr(Settings(tmp_path, log_format=log_format))
    redaction.register('logged"secret')
    with logs.about(job=7):
        logging.getLogger("library").error("%s \x1b[2J", 'logged"secret', exc_info=ValueError('logged"secret'))
    line = capsys.readouterr().err
    assert (line.count("[redacted]"), "secret" in line, "\x1b" in line, "job" in line) == (2, False, False, True)
