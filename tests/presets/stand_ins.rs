//! One run of a program stands for another only where it would find all that the other does.

use crate::journey::installed;
use crate::written::{CI, Files, PYTEST, checks, checks_in, running};

const GO: Files = &[
    ("go.mod", "module x\n\ngo 1.22\n"),
    ("x_test.go", "package x\n\nimport \"testing\"\n\nfunc TestNothing(t *testing.T) {}\n"),
    ("a/a.go", "package a\n\nfunc Four() int { return 2 + 2 }\n"),
    (
        "a/a_test.go",
        "package a\n\nimport \"testing\"\n\nfunc TestFour(t *testing.T) {\n\tif Four() != 4 {\n\t\tt.Fail()\n\t}\n}\n",
    ),
];
const CRATES: Files = &[
    ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nexclude = ['c']\n"),
    ("a/Cargo.toml", "[package]\nname = 'a'\n[features]\nfast = []\n"),
    ("b/Cargo.toml", "[package]\nname = 'b'\n"),
];

/// The commands of the policy, in the order of the alphabet.
fn written(steps: &[&str], files: Files) -> Vec<String> {
    let ci = running(steps);
    let all = checks(&[files, &[(CI, &ci)]].concat());
    let mut commands: Vec<String> =
        all.iter().map(|it| it[..it.rfind(" [").unwrap()].replace(" --no-fail-fast", "")).collect();
    commands.sort();
    commands
}

fn keeps_each(steps: &[&str], files: Files) {
    let mut sorted = steps.to_vec();
    sorted.sort_unstable();
    assert_eq!(written(steps, files), sorted);
}

#[test]
fn an_operand_or_option_of_unknown_meaning_may_narrow_a_run() {
    keeps_each(&["python3 -m unittest tests.a", "python3 -m unittest -v tests.b"], &[PYTEST]);
    keeps_each(&["pytest --deselect tests/test_a.py", "pytest tests/test_a.py"], &[PYTEST]);
    keeps_each(&["bun test --cwd a", "bun test --cwd b"], &[]);
    keeps_each(&["mypy -p a", "mypy -p b"], &[]);
    keeps_each(&["mvn -B checkstyle:check", "mvn -B spotbugs:check"], &[]);
}

#[test]
fn a_glob_or_a_file_stands_only_for_what_it_takes() {
    let below = ("tests/api/test_b.py", PYTEST.1);
    keeps_each(&["pytest tests/*.py", "pytest tests/api"], &[PYTEST, below]);
    keeps_each(&["eslint 'src/**/*.ts'", "eslint 'src/**/*.vue'"], &[("src/a.ts", "")]);
    keeps_each(&["ruby test/a_test.rb", "ruby test/b_test.rb"], &[]);
    assert_eq!(written(&["pytest tests/*.py", "pytest tests"], &[PYTEST]), ["pytest tests"]);
}

#[test]
fn one_type_checker_does_not_stand_for_its_relative() {
    keeps_each(&["tsc --noEmit", "vue-tsc --noEmit"], &[]);
}

#[test]
fn clippy_with_one_feature_does_not_stand_for_another() {
    let [a, b, all] =
        ["-F a", "-F b", "--all-features"].map(|it| format!("cargo clippy {it} -- -D warnings"));
    keeps_each(&[&a, &b], &[]);
    assert_eq!(written(&[&a, &b, &all], &[]), [all]);
}

#[test]
fn a_second_filter_may_widen_a_run() {
    keeps_each(&["cargo test -p a --test x", "cargo test -p a --test x --test y"], CRATES);
}

#[test]
fn a_plain_run_stands_for_one_that_is_narrowed_or_only_tuned() {
    let steps =
        ["pytest -k fast", "pytest --tb short -n auto", "pytest --deselect tests/test_a.py"];
    assert_eq!(written(&steps, &[PYTEST]), ["pytest --tb short -n auto"]);
}

#[test]
fn runs_on_other_tests_are_all_kept() {
    let steps = ["a", "b", "c", "d", "e", "f"].map(|it| format!("cargo test -p {it} --lib"));
    keeps_each(&steps.each_ref().map(String::as_str), CRATES);
}

#[test]
fn other_settings_or_rules_make_another_run() {
    keeps_each(&["pytest", "pytest -c other.ini"], &[PYTEST]);
    keeps_each(&["ruff check .", "ruff check --select I ."], &[]);
    keeps_each(&["mvn -B test", "mvn -B test -Pintegration"], &[]);
    keeps_each(&["gradle check --continue", "gradle integrationTest --continue"], &[]);
    keeps_each(&["rspec", "rspec --tag slow"], &[(".rspec", "--tag ~slow")]);
    let groups = ("phpunit.xml", "<groups><exclude/></groups>");
    keeps_each(&["vendor/bin/phpunit", "vendor/bin/phpunit --group slow"], &[groups]);
    keeps_each(&["mocha", "mocha test/api"], &[("test/api/a.js", "")]);
    keeps_each(&["node --test", "node --test checks/a.mjs"], &[("checks/a.mjs", "")]);
    let ignoring = ("jest.config.js", "module.exports = {\n  testPathIgnorePatterns: ['slow'] }");
    keeps_each(&["jest", "jest --testPathIgnorePatterns none"], &[ignoring]);

    assert_eq!(written(&["pytest", "pytest -c pytest.ini"], &[PYTEST]), ["pytest"]);
}

#[test]
fn the_stricter_run_stands_for_the_other() {
    assert_eq!(written(&["pytest", "pytest -W error"], &[PYTEST]), ["pytest -W error"]);
    assert_eq!(
        written(&["mypy .", "mypy --warn-unreachable ."], &[]),
        ["mypy --warn-unreachable ."]
    );
}

#[test]
fn a_cargo_workspace_stands_only_for_its_members() {
    let steps = ["cargo test --workspace", "cd a && cargo test", "cd c && cargo test"];
    let files = [CRATES, &[("c/Cargo.toml", "[package]\nname = 'c'\n")]].concat();
    assert_eq!(written(&steps, &files), ["c: cargo test", "cargo test --workspace"]);
}

#[test]
fn what_cargo_builds_and_no_test_compiles_is_checked() {
    let steps = ["cargo test -p a", "cargo build --release --workspace"];
    assert_eq!(written(&steps, CRATES), ["cargo check --workspace", "cargo test -p a"]);
    let steps = ["cd a && cargo test && cargo build --features fast"];
    assert_eq!(written(&steps, CRATES), ["a: cargo check --features fast", "a: cargo test"]);
    let steps = ["cd a && cargo test --all-features && cargo build --features fast"];
    assert_eq!(written(&steps, CRATES), ["a: cargo test --all-features"]);
}

#[test]
fn tests_are_not_chosen_by_what_has_changed() {
    assert_eq!(written(&["jest --changedSince=origin/main"], &[]), ["jest"]);
    assert_eq!(written(&["vitest run --changed origin/main"], &[]), ["vitest run"]);
    assert_eq!(written(&["pytest --testmon"], &[PYTEST]), ["pytest"]);
}

#[test]
fn a_suite_that_ci_enters_inside_the_tests_is_kept() {
    let steps = ["pytest tests/test_a.py", "cd tests/api && pytest"];
    let files = [PYTEST, ("tests/api/test_b.py", PYTEST.1)];
    assert_eq!(written(&steps, &files), ["pytest tests/test_a.py", "tests/api: pytest"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_go_package_does_not_stand_for_those_below_it() {
    let ci = running(&["go test .", "go test ./a"]);
    let project = installed(&[GO, &[(CI, &ci)]].concat());
    project.notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["go test -v . [go]", "go test -v ./a [go]"]);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("a/a.go", "2 + 2", "2 + 3");
    project.notyet(&["check"]).exits(1).prints("TestFour");
}

#[test]
fn a_run_that_only_fuzzes_does_not_stand_for_the_tests() {
    let ci = running(&["go test -run='^$' -fuzz=\"$TARGET\" -fuzztime=10s ./..."]);
    let files = [(CI, &*ci), ("go.mod", "module a\n"), ("a_test.go", "")];
    assert_eq!(checks(&files)[0], "go test -v ./... [go]");
}
