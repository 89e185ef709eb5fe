#!/bin/sh
# The tests start their own PostgreSQL. Install its programs if they are missing, or say how.
set -eu

if ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null; then
    exit 0
fi
if command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends postgresql
    exit 0
fi
cat >&2 <<'TEXT'
The tests need PostgreSQL's server programs. Install them, then run `make test` again.
  Debian or Ubuntu:  sudo apt-get install postgresql
  macOS:             brew install postgresql, with its initdb on PATH
TEXT
exit 1
