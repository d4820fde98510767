//! The originals run in a copy, and leave the project, its environment and its next build alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notyet::tree::Stat;

use crate::corpus::{edit, project};

/// The first test of each project notes where it runs, and hangs in a copy while `../hang` exists.
const UV: &str = r#"
printf '[check.tests]\nrun = "uv run --offline python -m pytest -p no:cacheprovider"\ntool = "pytest"\n' > notyet.toml
cat > pyproject.toml <<'.'
[project]
name = "shop"
version = "1"

[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
.
mkdir -p src/shop tests
printf 'def fare():\n    return 340\n' > src/shop/__init__.py
cat > tests/test_fare.py <<'.'
import os, shop

def test_fare():
    os.system(os.environ["VISIT"])
    assert shop.fare() == 340
.
uv sync -q --offline --python "$NOTYET_RUNNERS/python/bin/python"
echo "$NOTYET_RUNNERS"/python/lib/python3*/site-packages > "$(echo .venv/lib/python3*)/site-packages/runners.pth"
"#;

const NPM: &str = r#"
printf '[check.tests]\nrun = "npm test --workspaces"\ntool = "node"\n' > notyet.toml
echo '{ "workspaces": ["packages/*"] }' > package.json
echo node_modules > .gitignore
mkdir -p packages/fare packages/app
for name in fare app; do
  echo "{ \"name\": \"@shop/$name\", \"scripts\": { \"test\": \"node --test\" } }" > packages/$name/package.json
  echo "require('node:test')('loads', () => {});" > packages/$name/load.test.js
done
echo 'exports.fare = 340;' > packages/fare/index.js
cat > packages/app/fare.test.js <<'.'
const test = require('node:test');
test('fare', () => {
  require('node:child_process').execSync(process.env.VISIT);
  require('node:assert').equal(require('@shop/fare').fare, 340);
});
.
npm install --silent --offline --no-audit
"#;

const CARGO: &str = r#"
printf '[check.tests]\nrun = "cargo test --offline --workspace"\ntool = "cargo"\n' > notyet.toml
printf '[workspace]\nmembers = ["fare", "app"]\nresolver = "2"\n' > Cargo.toml
echo /target > .gitignore
mkdir -p fare/src app/src app/tests
for name in fare app; do
  printf '[package]\nname = "%s"\nedition = "2021"\n[lib]\ndoctest = false\ntest = false\n' $name > $name/Cargo.toml
done
printf '[dependencies]\nfare = { path = "../fare" }\n' >> app/Cargo.toml
echo 'pub const FARE: u32 = 340;' > fare/src/lib.rs
touch app/src/lib.rs
cat > app/tests/fare.rs <<'.'
#[test]
fn fare() {
    let visit = std::env::var("VISIT").unwrap();
    std::process::Command::new("sh").args(["-c", &visit]).status().unwrap();
    assert_eq!(fare::FARE, 340);
}
.
cargo generate-lockfile -q --offline
"#;

/// Every file, link and folder of the project, ignored ones too, with its size and times.
fn listing(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut listed = BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if metadata.is_dir() && !path.ends_with(".git") {
            listed.extend(listing(&path));
        }
        let facts = (metadata.len(), Stat::of_name(&path).unwrap().changed, path.read_link().ok());
        listed.insert(path, format!("{facts:?}"));
    }
    listed.retain(|path, _| !path.ends_with(".git"));
    listed
}

fn leaves_no_trace(setup: &str, source: &str, test: &str, command: &str) {
    let mut project = project(setup);
    let scratch = project.scratch.display().to_string();
    let visit = format!(
        "case $PWD in */copy*) echo >> '{scratch}/runs'; while [ -e '{scratch}/hang' ]; do sleep 0.1; done;; esac"
    );
    project.env.push(("VISIT".into(), visit));
    let session = project.commit().turn();
    edit(&project, &format!("sub {source} 340 360; sub {test} 340 360; touch ../hang"));

    // Once the copy's test has started, the real run is over.
    let mut stop = session.start_hook(&session.stop_event(serde_json::json!({})));
    while project.runs() == 0 {
        assert!(stop.try_wait().unwrap().is_none(), "the originals never ran");
        std::thread::sleep(Duration::from_millis(20));
    }
    stop.kill().unwrap();
    stop.wait().unwrap();
    project.sh("rm ../hang");
    project.sh(command);

    // The receipt needs the old code, which shows that the copy does not read the real one.
    session.notyet(&["check"]).exits(0).prints("(340, now 360)");
    let before = listing(&project.root);
    project.sh("find ../home -name results | xargs rm -r");
    let runs = project.runs();
    session.stop().passes().tells("expects something new");
    assert!(project.runs() > runs);
    assert_eq!(listing(&project.root), before);
    assert_eq!(project.sh("find ../home -name copy"), "");

    // The next real run is of the real code.
    edit(&project, &format!("sub {test} 360 340"));
    project.sh(&format!("! {command}"));
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_uv_project_with_a_src_layout() {
    let command = ".venv/bin/python -m pytest -p no:cacheprovider";
    leaves_no_trace(UV, "src/shop/__init__.py", "tests/test_fare.py", command);
}

#[test]
#[ignore = "needs .ci/runners"]
fn an_npm_workspace() {
    leaves_no_trace(
        NPM,
        "packages/fare/index.js",
        "packages/app/fare.test.js",
        "npm test --workspaces",
    );
}

#[test]
fn a_cargo_workspace() {
    leaves_no_trace(
        CARGO,
        "fare/src/lib.rs",
        "app/tests/fare.rs",
        "cargo test --offline --workspace",
    );
}
