use notyet::policy::Policy;

use crate::sample::Edit::{Replace, Write};
use crate::sample::Sample;

const NODE: (&str, &str) = ("package.json", r#"{ "scripts": { "test": "jest" } }"#);
const PYTHON: (&str, &str) = ("tests/test_a.py", "def test_a():\n    assert a\n");
const MAKE: (&str, &str) = ("Makefile", "test:\n\ttrue\nlint:\n\ttrue\n");
const SEVERAL: Sample = Sample(&[
    ("web app/package.json", NODE.1),
    ("web app/a.test.js", "test('a', () => {});\n"),
    ("services/api/pyproject.toml", "[tool.pytest.ini_options]\n"),
    ("services/api/tests/test_a.py", PYTHON.1),
    ("examples/hello/package.json", NODE.1),
]);

/// Each as `dir: command`, with `&` after one that runs in parallel.
fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let policy = Policy::parse(&Sample(files).set_up().read("notyet.toml"), "notyet.toml").unwrap();
    let runs = policy.checks.iter().filter_map(|check| check.command());
    runs.map(|run| {
        let line = format!("{}: {}{}", run.dir, run.command, if run.parallel { " &" } else { "" });
        line.trim_start_matches(": ").to_owned()
    })
    .collect()
}

#[test]
fn node_runs_the_projects_own_scripts_with_its_package_manager() {
    assert_eq!(commands(&[NODE]), ["npm test"]);
    assert_eq!(commands(&[NODE, ("pnpm-lock.yaml", "")]), ["pnpm test"]);
    assert_eq!(commands(&[NODE, ("yarn.lock", "")]), ["yarn test"]);
    assert_eq!(commands(&[NODE, ("bun.lock", "")]), ["bun run test"]);
    let test = ("a.test.ts", "test('a', () => {});");
    assert_eq!(commands(&[("package.json", "{}"), ("bun.lock", ""), test]), ["bun test"]);
}

#[test]
fn only_a_linter_that_writes_nothing_runs_beside_the_tests() {
    let with_lint = |lint| format!(r#"{{ "scripts": {{ "test": "jest", "lint": "{lint}" }} }}"#);
    assert_eq!(
        commands(&[("package.json", &with_lint("eslint"))]),
        ["npm test &", "npm run lint &"]
    );
    assert_eq!(
        commands(&[("package.json", &with_lint("eslint --fix"))]),
        ["npm test", "npm run lint"]
    );
}

#[test]
fn pytest_runs_in_the_projects_environment() {
    let ruff = ("pyproject.toml", "[tool.ruff]\n");
    assert_eq!(commands(&[PYTHON]), ["python3 -m pytest --maxfail=0"]);
    assert_eq!(
        commands(&[PYTHON, ("poetry.lock", "")]),
        ["poetry run python -m pytest --maxfail=0"]
    );
    assert_eq!(
        commands(&[PYTHON, ruff, ("uv.lock", "")]),
        ["uv run python -m pytest --maxfail=0 &", "uv run ruff check --no-fix &"]
    );
}

#[test]
fn a_cargo_workspace_is_one_project_and_each_go_module_is_its_own() {
    let crates = [("Cargo.toml", "[workspace]\n"), ("core/Cargo.toml", "[package]\n")];
    assert_eq!(commands(&crates), ["cargo test --workspace --no-fail-fast"]);
    assert_eq!(
        commands(&[("go.mod", ""), ("cli/go.mod", "")]),
        ["go test -v ./...", "cli: go test -v ./... &", "go vet ./... &", "cli: go vet ./... &"]
    );
}

#[test]
fn ruby_is_told_apart_by_its_tests() {
    let spec = ("spec/a_spec.rb", "it 'works' do\nend\n");
    let test = ("test/a_test.rb", "def test_a\nend\n");
    let rakefile = ("Rakefile", "Rake::TestTask.new\n");
    assert_eq!(commands(&[spec, ("Gemfile", "")]), ["bundle exec rspec --no-fail-fast"]);
    assert_eq!(commands(&[test, ("Gemfile", ""), rakefile]), ["bundle exec rake test"]);
    assert!(commands(&[test])[0].starts_with("ruby -Ilib -Itest -e"));
}

#[test]
fn a_wrapper_runs_the_tests_only_where_no_runner_is_configured() {
    assert_eq!(commands(&[MAKE, PYTHON]), ["make --keep-going test", "make lint"]);
    assert_eq!(commands(&[("justfile", "@test:\n    true\n")]), ["just test"]);
    assert_eq!(commands(&[MAKE, NODE]), ["npm test"]);
    let policy = Sample(&[MAKE, NODE]).set_up().read("notyet.toml");
    assert!(policy.contains("# There is also `make test`."), "{policy}");
}

#[test]
fn a_stray_test_file_is_no_stack() {
    assert_eq!(commands(&[NODE, ("scripts/test_release.py", PYTHON.1)]), ["npm test"]);
}

#[test]
fn several_stacks_each_run_in_their_own_folder() {
    assert_eq!(commands(&[NODE, PYTHON]), ["npm test", "python3 -m pytest --maxfail=0"]);
    assert_eq!(
        commands(SEVERAL.0),
        ["services/api: python3 -m pytest --maxfail=0", "web app: npm test"]
    );

    let project = SEVERAL.set_up();
    let turn = project.turn();
    project.write("web app/a.js", "");
    turn.stop().tells("web-app-tests").never_prints("services-api-tests");
}

#[test]
fn several_stacks_are_each_guarded() {
    SEVERAL.blocks("node-skips", &[Replace("web app/a.test.js", "test(", "test.skip(")]);
    SEVERAL.blocks("node-test-setup", &[Write("web app/.npmrc", "script-shell=true\n")]);
    SEVERAL.blocks(
        "pytest-assertions",
        &[Replace("services/api/tests/test_a.py", "assert a", "pass")],
    );
    SEVERAL.blocks("pytest-test-setup", &[Write("services/api/pytest.ini", "")]);
}

#[test]
fn a_package_of_a_workspace_is_tested_when_its_neighbour_changes() {
    let project =
        Sample(&[("package.json", "{}"), ("yarn.lock", ""), ("packages/a/package.json", NODE.1)])
            .set_up();
    assert!(project.read("notyet.toml").contains("run = \"yarn test\""));
    let turn = project.turn();
    project.write("packages/shared/index.js", "");
    turn.stop().tells("packages-a-tests");
}
