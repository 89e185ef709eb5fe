#!/bin/sh
# The tests in tests/system/test_gitea.py start a real Gitea. Put it in .tools, or say how.
set -eu
cd "$(dirname "$0")/.."

if [ -x .tools/gitea/bin/gitea ] || command -v gitea >/dev/null; then
    exit 0
fi
# It needs nothing but Git, which the tests have already.
if command -v micromamba >/dev/null &&
    micromamba create --quiet --yes --no-deps --prefix "$PWD/.tools/gitea" --override-channels --channel conda-forge 'gitea=1.25'; then
    exit 0
fi
echo "The tests of a real forge need Gitea. Put it on PATH, or install micromamba to fetch it." >&2
# Only .ci/run insists. Elsewhere those tests are skipped.
[ -z "${SKILLPIN_TEST_REQUIRE_GITEA:-}" ]
