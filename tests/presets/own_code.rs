//! Checkers, examples and inline code of the project's own, which `init` judges by their text.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, Files, checks, checks_in, running};

const TESTS: (&str, &str) = ("tests/test_a.py", "def test_a():\n    pass\n");
const MODULE: (&str, &str) = ("shop/__init__.py", "def price():\n    return 3\n");

/// With CI's `step` beside its tests, which do not see the `damage` to the module.
fn catches(step: &str, files: Files, check: &str, damage: [&str; 2]) {
    let ci = running(&["pytest", step]);
    let project = installed(&[files, &[(CI, &ci), TESTS, MODULE]].concat());
    project.notyet(&["init"]).exits(0).never_prints("also runs");
    assert_eq!(checks_in(&project), ["pytest [pytest]", check]);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit(MODULE.0, damage[0], damage[1]);
    project.notyet(&["check"]).exits(1);
}

fn only_lists(step: &str, files: Files) {
    let ci = running(&["pytest", step]);
    let project = Project::with_files(&[files, &[(CI, &ci), TESTS, MODULE]].concat());
    project.notyet(&["init"]).exits(0).prints("also runs");
    assert_eq!(checks_in(&project), ["pytest [pytest]"], "{step} {files:?}");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_checker_that_only_reads_catches_what_it_forbids() {
    let damage = ["return 3", "print(); return 3"];
    let python = "import sys\nsys.exit('print' in open('shop/__init__.py').read())\n";
    let files = [("scripts/check_prints.py", python)];
    catches("python scripts/check_prints.py", &files, "python3 scripts/check_prints.py []", damage);

    let shell = "#!/bin/sh\nfound=0\ngrep -q print shop/*.py && found=1\nexit $found\n";
    let files = [("ci/verify-quiet.sh", shell)];
    catches("chmod +x ci/*; ci/verify-quiet.sh", &files, "bash ci/verify-quiet.sh []", damage);
}

#[test]
#[ignore = "needs .ci/runners"]
fn inline_code_catches_a_module_that_does_not_load() {
    let damage = ["def price", "import missing\ndef price"];
    catches("python -c 'import shop'", &[], "python3 -c 'import shop' []", damage);
}

#[test]
#[ignore = "needs .ci/runners"]
fn an_example_runs_but_not_at_a_stop() {
    let example = "import sys\nsys.path.append('.')\nimport shop\nassert shop.price() == 3\n";
    let check = "python3 examples/order.py [] later";
    catches("python examples/order.py", &[("examples/order.py", example)], check, ["3", "44"]);
}

#[test]
fn code_that_writes_reaches_out_or_needs_ci_is_only_listed() {
    for text in [
        "open('shop/a.py', 'w')",
        "Path('a').write_text('')",
        "import requests",
        "subprocess.run(['make'])",
        "os.environ['GITHUB_BASE_REF']",
        "json.load(open('coverage.json'))",
    ] {
        only_lists("python scripts/check_rules.py", &[("scripts/check_rules.py", text)]);
        only_lists("python examples/order.py", &[("examples/order.py", text)]);
    }
    only_lists("python scripts/check_rules.py", &[("scripts/check_rules.py", "listdir('dist/')")]);
    only_lists("python scripts/check_pr_title.py", &[("scripts/check_pr_title.py", "")]);
    only_lists("python examples/order.py --real 2", &[("examples/order.py", "")]);
}

#[test]
fn inline_code_that_is_not_about_the_project_is_only_listed() {
    only_lists("python -c 'import sys; print(sys.version)'", &[]);
    only_lists(r#"python -c 'import shop; shop.load("report.json")'"#, &[]);
    only_lists("python -c 'import shop, sys; sys.stdin.read()'", &[]);
}

#[test]
fn a_checker_stands_in_for_no_linter() {
    let ci = running(&["pytest", "python scripts/check_rules.py", "./tools/verify all"]);
    let files = [(CI, &*ci), TESTS, ("scripts/check_rules.py", ""), ("ruff.toml", "")];
    assert!(checks(&files).contains(&"ruff check [ruff]".to_owned()));
}

#[test]
fn a_threshold_that_a_script_checks_is_listed() {
    let ci = running(&["go test ./...", "total=$(go tool cover -func=c.out | tail -1)"]);
    let project = Project::with_files(&[(CI, &ci), ("go.mod", "module a\n")]);
    project.notyet(&["init"]).prints("`go tool cover -func=c.out`");
}
