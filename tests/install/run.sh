#!/usr/bin/env bash
# Installs notyet in each supported way, outside the checkout, and gates a scratch project with it.
# Tests the committed tree. Needs cargo, git, npm, and Python 3 with venv.
#
# Usage: tests/install/run.sh [crate|wheel|git|npm|npm_without_scripts]...
set -euo pipefail

checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Unoptimised builds that share their dependencies: this tests packaging, not speed.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target/install}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

install_from_crate() {
    (cd "$scratch/source" && cargo package --quiet --locked --no-verify)
    local version
    version=$(cd "$scratch/source" && cargo pkgid | sed 's/.*[#@]//')
    tar -xzf "$CARGO_TARGET_DIR/package/notyet-$version.crate" -C "$scratch"
    cargo install --quiet --locked --debug --root "$1" --path "$scratch/notyet-$version"
}

install_from_wheel() {
    python3 -m venv "$scratch/python"
    "$scratch/python/bin/pip" install --quiet --disable-pip-version-check maturin uv
    (cd "$scratch/source" && "$scratch/python/bin/maturin" build --quiet --out "$scratch/wheels")
    UV_TOOL_DIR=$1/tools UV_TOOL_BIN_DIR=$1/bin \
        "$scratch/python/bin/uv" tool install --quiet --offline --no-cache "$scratch"/wheels/*.whl
}

install_from_git() {
    cargo install --quiet --locked --debug --root "$1" --git "file://$scratch/source" notyet
}

# Offline, so the tarballs are all that npm has.
npm_install() {
    local pack=$scratch/source/.github/npm/pack.mjs
    (cd "$scratch/source" && cargo build --quiet --locked)
    node "$pack" "$scratch/tarballs" "$(rustc --print host-tuple)" "$CARGO_TARGET_DIR/debug/notyet"
    node "$pack" "$scratch/tarballs"
    npm install --global --offline --cache "$scratch/npm-cache" --loglevel error \
        --prefix "$@" "$scratch"/tarballs/*.tgz >/dev/null
    # A hook that started Node would now fail.
    printf '#!/bin/sh\nexit 1\n' >"$1/bin/node"
    chmod +x "$1/bin/node"
}

install_from_npm() {
    npm_install "$1"
    cmp --silent "$1/bin/notyet" "$CARGO_TARGET_DIR/debug/notyet" || fail "the command is not the binary"
}

install_from_npm_without_scripts() {
    npm_install "$1" --ignore-scripts
}

# The rest runs as a user who has the installed binary and nothing else of ours.
as_user() {
    env -i HOME="$home" PATH="$prefix/bin:$(dirname "$(command -v git)"):/usr/bin:/bin" "$@"
}

send_event() {
    printf '{"hook_event_name":"%s","session_id":"s","prompt_id":"p","prompt":"Go.","cwd":"%s"%s}' \
        "$1" "$PWD" "${2-}" | as_user notyet hook
}

# A change outside a tool call would be the person's.
agent_greets() {
    local call=',"tool_name":"Bash","tool_use_id":"t","tool_input":{"command":"greet"}'
    send_event PreToolUse "$call"
    echo "$1" >greeting.txt
    send_event PostToolUse "$call"
}

create_project() {
    mkdir -p "$home/my project"
    cd "$home/my project"
    as_user git config --global user.name Test
    as_user git config --global user.email test@example.com
    as_user git init --quiet --initial-branch=main
    printf '[check.greeting]\nrun = "grep -q hello greeting.txt"\n' >notyet.toml
    echo hello >greeting.txt
    as_user notyet init >/dev/null
    grep -q 'notyet hook' .claude/settings.json || fail "init registered no hook"
    as_user git add --all
    as_user git commit --quiet --message=Start
}

expect_turn_to_be_gated() {
    send_event UserPromptSubmit >/dev/null
    agent_greets goodbye
    [[ $(send_event Stop) == *'"decision":"block"'* ]] || fail "a failing check did not block"
    agent_greets 'hello again'
    [[ $(send_event Stop) != *'"decision"'* ]] || fail "a passing check blocked"
    [[ $(as_user notyet status --format json) == *'"passed"'* ]] || fail "status does not say passed"
}

expect_weakened_policy_not_to_be_pushed() {
    as_user git init --quiet --bare "$home/remote.git"
    as_user git remote add origin "$home/remote.git"
    as_user git push --quiet origin main
    cp "$scratch/source/examples/ci/pre-push" .git/hooks/
    as_user git switch --quiet --create topic
    as_user git commit --quiet --all --message=Greet
    as_user git push --quiet origin topic >"$home/push.log" 2>&1 || fail "a good branch was not pushed"

    printf '[check.greeting]\nrun = "true"\n' >notyet.toml
    echo goodbye >greeting.txt
    as_user git commit --quiet --all --message=Weaken
    as_user git push --quiet origin topic >"$home/push.log" 2>&1 && fail "a weakened policy was pushed"
    grep -q greeting "$home/push.log" || fail "the push failed for another reason"
}

git clone --quiet "$checkout" "$scratch/source"
(($#)) || set -- crate wheel git npm npm_without_scripts
for method; do
    prefix=$scratch/$method/prefix
    home=$scratch/$method/home
    cd "$scratch"
    "install_from_$method" "$prefix"
    create_project
    expect_turn_to_be_gated
    expect_weakened_policy_not_to_be_pushed
    echo "ok: $method"
done
echo "$# passed, 0 failed"
