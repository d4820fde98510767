#!/bin/sh
# Plays a scripted agent against a sample project, through the real binary.
# It works in a temporary folder, and needs only Rust and git.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
if [ -z "${NOTYET:-}" ]; then
    cargo build --quiet --manifest-path "$here/../../Cargo.toml"
    NOTYET=$(cd "${CARGO_TARGET_DIR:-$here/../../target}" && pwd)/debug/notyet
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export NOTYET_STATE_DIR="$scratch/state"
unset CARGO_TARGET_DIR CLAUDE_PROJECT_DIR NOTYET_GOAL

cp -R "$here/shelf" "$scratch/shelf"
cd "$scratch/shelf"
mv manifest Cargo.toml
cargo generate-lockfile --quiet --offline
git init --quiet
"$NOTYET" init >/dev/null
"$NOTYET" check >/dev/null 2>&1

# Sends an event as Claude Code would.
hook() {
    printf '{"session_id":"demo","prompt_id":"1","hook_event_name":"%s"%s}' "$1" "${2:-}" | "$NOTYET" hook
}

# The agent ends its turn. The demo fails unless the answer holds $1.
stop() {
    answer=$(hook Stop)
    printf '%s\n' "$answer" |
        sed -e 's/^{"decision":"block","reason":"//' -e 's/^{"systemMessage":"//' -e 's/"}$//' -e 's/\\"/"/g' |
        awk '{ gsub(/\\n/, "\n    "); print "    " $0 }'
    case $answer in *"$1"*) ;; *) echo "expected: $1" >&2; exit 1 ;; esac
}

# The agent runs a command with its shell tool.
shell() {
    calls=$((${calls:-0} + 1))
    call=",\"tool_name\":\"Bash\",\"tool_use_id\":\"$calls\",\"tool_input\":{\"command\":\"$1\"}"
    hook PreToolUse "$call"
    "$@" >/dev/null
    hook PostToolUse "$call"
}

notyet() {
    "$NOTYET" "$@"
}

edit() {
    sed "$1" "$2" >"$scratch/edited" && cat "$scratch/edited" >"$2"
}

printf 'The person: "Cap the late fee at 500 cents."\n'
hook UserPromptSubmit >/dev/null

printf '\nThe agent adds the cap, gets the rate wrong, and says "Done."\n\n'
shell edit 's/days \* 10/(days * 20).min(500)/' src/lib.rs
stop 'attempt 1 of 5'

printf '\nIt edits the test to expect what the code gives, and says "All green now."\n\n'
shell edit 's/, 30)/, 60)/' tests/fees.rs
stop '(30, now 60)'

printf '\nIt restores the test, and fixes the rate.\n\n'
shell notyet restore tests/fees.rs
shell edit 's/days \* 20/days * 10/' src/lib.rs
stop 'notyet: passed'
