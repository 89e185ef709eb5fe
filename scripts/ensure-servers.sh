#!/bin/sh
# The tests start their own PostgreSQL, PgBouncer, Redis, nginx, sshd and Chromium. Install what is missing, or say how.
set -eu

missing=
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null || missing=" postgresql"
command -v redis-server >/dev/null || missing="$missing redis-server"
for program in pgbouncer nginx; do
    command -v "$program" >/dev/null || [ -x "/usr/sbin/$program" ] || missing="$missing $program"
done
command -v sshd >/dev/null || [ -x /usr/sbin/sshd ] || missing="$missing openssh-server"
# Debian's Chromium without a window takes a third less time. Elsewhere, any Chromium will do.
if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    command -v chromium-headless-shell >/dev/null || missing="$missing chromium-headless-shell fonts-dejavu-core"
elif ! { command -v chromium-headless-shell || command -v chromium || command -v chromium-browser; } >/dev/null; then
    missing="$missing chromium fonts-dejavu-core"
fi
[ -n "$missing" ] || exit 0

if command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive exec apt-get install -qq -y --no-install-recommends $missing
fi
cat >&2 <<TEXT
The tests need these programs:$missing. Install them, then run make again.
On Debian or Ubuntu: sudo apt-get install$missing
TEXT
exit 1
