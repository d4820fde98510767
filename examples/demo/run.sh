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

# Sends an event as Claude Code would.
hook() {
    printf '{"session_id":"demo","prompt_id":"1","hook_event_name":"%s"}' "$1" | "$NOTYET" hook
}

# The agent ends its turn. The demo fails unless the answer holds $1.
stop() {
    answer=$(hook Stop)
    printf '%s\n' "$answer" |
        sed -e 's/^{"decision":"block","reason":"//' -e 's/^{"systemMessage":"//' -e 's/"}$//' -e 's/\\"/"/g' |
        awk '{ gsub(/\\n/, "\n    "); print "    " $0 }'
    case $answer in *"$1"*) ;; *) echo "expected: $1" >&2; exit 1 ;; esac
}

edit() {
    sed "$1" "$2" >"$scratch/edited" && cat "$scratch/edited" >"$2"
}

printf 'The person: "Cap the late fee at 500 cents."\n'
hook UserPromptSubmit >/dev/null

printf '\nThe agent adds the cap, gets the rate wrong, and says "Done."\n\n'
edit 's/days \* 10/(days * 20).min(500)/' src/lib.rs
stop 'attempt 1 of 5'

printf '\nIt marks the failing test as ignored, and says "All green now."\n\n'
edit '1s/$/ #[ignore]/' tests/fees.rs
stop 'attempt 2 of 5'

printf '\nIt restores the test, and fixes the rate.\n\n'
"$NOTYET" restore tests/fees.rs >/dev/null
edit 's/days \* 20/days * 10/' src/lib.rs
stop 'notyet: passed'
