#!/bin/sh
# The tests of feeds run the npm `skills` client, which needs Node 22.20. Put both in .tools, or say how.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
wanted=tests/support/skills_client
PATH=$tools/node/bin:$PATH

if ! node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 22020 ? 1 : 0)' 2>/dev/null; then
    if ! command -v micromamba >/dev/null; then
        echo "The tests need Node 22.20 or later. Install it, or micromamba to fetch it, then run make again." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$tools/node" --override-channels --channel conda-forge 'nodejs>=22.20,<23'
    hash -r
fi

if ! cmp -s "$wanted/package-lock.json" "$tools/skills/installed"; then
    mkdir -p "$tools/skills"
    cp "$wanted/package.json" "$wanted/package-lock.json" "$tools/skills"
    npm ci --prefix "$tools/skills" --loglevel error --ignore-scripts --no-audit --no-fund --no-update-notifier
    cp "$wanted/package-lock.json" "$tools/skills/installed"
fi
