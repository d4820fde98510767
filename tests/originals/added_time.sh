#!/usr/bin/env bash
# The time that the originals add to a stop when one test file is edited, beside the suite's own.
# Usage: `. .ci/runners; tests/originals/added_time.sh PATH/TO/notyet`. Each project has 12 test files
# in two packages, and each file takes one second.
set -eu
notyet=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export NOTYET_STATE_DIR=$scratch/state UV_CACHE_DIR=$scratch/uv-cache
unset CARGO_TARGET_DIR CLAUDE_PROJECT_DIR CLAUDECODE

uv_project() {
    command="uv run --offline python -m pytest" tool=pytest source=src/shop/__init__.py test=tests/test_a1.py
    mkdir -p src/shop tests
    printf '[project]\nname = "shop"\nversion = "1"\n[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n' >pyproject.toml
    echo 'FARE = 340' >$source
    for file in {a,b}{1..6}; do
        printf 'import shop, time\n\ndef test_fare():\n    time.sleep(1)\n    assert shop.FARE == 340\n' >"tests/test_$file.py"
    done
    sed -i 's/FARE/PRICE/; s/340/500/' tests/test_a[2-6].py tests/test_b*.py
    echo 'PRICE = 500' >>$source
    uv sync -q --offline --python "$NOTYET_RUNNERS/python/bin/python"
    echo "$NOTYET_RUNNERS"/python/lib/python3*/site-packages >"$(echo .venv/lib/python3*)/site-packages/runners.pth"
}

npm_workspace() {
    command="npm test --workspaces" tool=node source=a/index.js test=a/1.test.js
    echo '{ "workspaces": ["a", "b"] }' >package.json
    for name in a b; do
        mkdir $name
        echo "{ \"name\": \"$name\", \"scripts\": { \"test\": \"node --test --test-concurrency=1\" } }" >$name/package.json
        for n in {1..6}; do
            printf "const test = require('node:test');\ntest('fare', async () => {\n  await new Promise((done) => setTimeout(done, 1000));\n  // assertion\n});\n" >"$name/$n.test.js"
        done
    done
    echo 'exports.fare = 340;' >$source
    sed -i "s|// assertion|require('node:assert').equal(require('a').fare, 340);|" $test
    npm install --silent --offline --no-audit
}

cargo_workspace() {
    command="cargo test --offline --workspace" tool=cargo source=a/src/lib.rs test=a/tests/t1.rs
    printf '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n' >Cargo.toml
    for name in a b; do
        mkdir -p $name/{src,tests}
        printf '[package]\nname = "%s"\nedition = "2021"\n' $name >$name/Cargo.toml
        echo 'pub const FARE: u32 = 340;' >$name/src/lib.rs
        for n in {1..6}; do
            printf '#[test]\nfn fare() {\n    std::thread::sleep(std::time::Duration::from_secs(1));\n    // assertion\n}\n' >"$name/tests/t$n.rs"
        done
    done
    sed -i 's|// assertion|assert_eq!(a::FARE, 340);|' $test
    cargo generate-lockfile -q --offline
}

hook() {
    printf '{"session_id":"%s","prompt_id":"%s","hook_event_name":"%s"}' "$project" "$1" "$2" | "$notyet" hook
}

# Plays a turn that makes these edits, and prints the stop's time up to the end of the real run, and after it.
turn() {
    hook "$1" UserPromptSubmit >/dev/null
    sed -i "$2" "${@:3}"
    local start=$EPOCHREALTIME
    hook "$1" Stop | grep -q 'notyet: passed'
    awk -v what="$1" -v end="$EPOCHREALTIME" -v start="$start" \
        'NR == 1 { printf "  %s: suite %.1f s, added %.2f s\n", what, $1 - start, end - $1 }' \
        "$scratch/times"
    rm "$scratch/times"
}

for project in uv_project npm_workspace cargo_workspace; do
    mkdir "$scratch/$project"
    cd "$scratch/$project"
    $project
    git init -q
    printf 'node_modules\ntarget\n' >.gitignore
    # After the tool, the command notes the time. The first note is the real run's.
    printf '[check.tests]\ntool = "%s"\nrun = "%s && date +%%s.%%N >> %s"\n' "$tool" "$command" "$scratch/times" >notyet.toml
    $command >/dev/null 2>&1
    echo "$project"
    turn "a space in the source" '$ s/$/ /' "$source"
    turn "a renamed test" "s/fare(/fares(/; s/'fare'/'fares'/" "$test"
    turn "a new expectation" 's/340/360/' "$source" "$test"
done
