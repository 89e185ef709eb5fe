#!/bin/sh
# The tests run npm's `skills` client and `oidc-provider`, which need Node 22.20. Put all three in .tools, or say how.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/node/bin:$PATH

if ! node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 22020 ? 1 : 0)' 2>/dev/null; then
    if ! command -v micromamba >/dev/null; then
        echo "The tests need Node 22.20 or later. Install it, or micromamba to fetch it, then run make again." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$tools/node" --override-channels --channel conda-forge 'nodejs>=22.20,<23'
    hash -r
fi

install_locked() {
    wanted=tests/support/$1
    folder=$tools/$2
    if ! cmp -s "$wanted/package-lock.json" "$folder/installed"; then
        mkdir -p "$folder"
        cp "$wanted/package.json" "$wanted/package-lock.json" "$folder"
        npm ci --prefix "$(cd "$folder" && pwd -P)" --loglevel error --ignore-scripts --no-audit --no-fund --no-update-notifier
        cp "$wanted/package-lock.json" "$folder/installed"
    fi
}

install_locked skills_client skills
install_locked identity_provider identity-provider
install_locked agent_programs agent-programs
