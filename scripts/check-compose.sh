#!/bin/sh
# Validate docker-compose.yml with Compose itself. No Docker engine is needed.
set -eu

if docker compose version >/dev/null 2>&1; then
    compose="docker compose"
elif command -v micromamba >/dev/null; then
    [ -x .venv/compose/bin/docker-compose ] || micromamba create -q -y -p "$PWD/.venv/compose" -c conda-forge docker-compose
    compose=.venv/compose/bin/docker-compose
else
    echo "This needs Docker Compose, or micromamba to install it from conda-forge." >&2
    exit 1
fi

unset POSTGRES_PASSWORD REDIS_PASSWORD SKILLPIN_SECRET_KEY
if $compose --env-file /dev/null config --quiet 2>/dev/null; then
    echo "docker-compose.yml must refuse to start without its secrets." >&2
    exit 1
fi
POSTGRES_PASSWORD=x REDIS_PASSWORD=x SKILLPIN_SECRET_KEY=x $compose --env-file /dev/null config --quiet
echo "docker-compose.yml is valid."
