//! The linters of files other than a project's main code, and other less common checks.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, Files, checks, checks_in, running, workflow};

/// CI has `step`, and the linter objects once the first of `files` has the `damage`.
fn catches(step: &str, files: Files, check: &str, damage: [&str; 2]) {
    let ci = workflow(&format!("steps: [{{{step}}}]"));
    let project = installed(&[files, &[(CI, &ci)]].concat());
    project.notyet(&["init"]).exits(0).never_prints("Warning");
    assert_eq!(checks_in(&project), [check]);
    project.commit();
    project.notyet(&["check"]).exits(0);
    assert_eq!(project.sh("git status --porcelain"), "", "the linter wrote to the project");

    let turn = project.turn();
    project.edit(files[0].0, damage[0], damage[1]);
    turn.stop().blocks("lint");
}

#[test]
#[ignore = "needs .ci/runners"]
fn actionlint() {
    let other = workflow("steps: [{run: 'echo ${{ github.sha }}'}]");
    let files = [(".github/workflows/other.yml", &*other)];
    catches("run: actionlint -color", &files, "actionlint []", ["sha", "missing"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn yamllint() {
    let rules = "rules: {key-duplicates: enable}\n";
    let files = [("config/a.yaml", "a: 1\nb: 2\n"), (".yamllint", rules)];
    catches("run: yamllint", &files, "yamllint . []", ["b:", "a:"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn shellcheck() {
    let check = "shellcheck --severity=style $(git grep -l --untracked '' '*.sh') []";
    let files = [("bin/run.sh", "#!/bin/sh\nls \"$1\"\n")];
    catches("uses: ludeeus/action-shellcheck@2.0.0", &files, check, ["\"$1\"", "$1"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn buf() {
    let schema = "syntax = \"proto3\";\npackage shop.v1;\nmessage Order {}\n";
    let files = [("shop/v1/order.proto", schema), ("buf.yaml", "version: v2\n")];
    catches("run: buf lint", &files, "buf lint []", ["Order", "order"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn helm() {
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\n";
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";
    let files = [("chart/templates/map.yaml", map), ("chart/Chart.yaml", chart)];
    catches("run: helm lint chart", &files, "helm lint chart []", [" }}", ""]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn luacheck() {
    let files = [("src/a.lua", "local price = 3\nreturn price\n")];
    catches("run: luacheck src", &files, "luacheck src []", ["return price", "return cost"]);
}

#[test]
fn a_change_to_other_files_does_not_start_such_a_linter() {
    let ci = workflow("steps: [{uses: hadolint/hadolint-action@v3}]");
    let project = Project::with_files(&[(CI, &ci), ("Dockerfile", ""), ("a.py", "")]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["hadolint --failure-threshold info Dockerfile []"]);
    project.commit();
    let turn = project.turn();
    project.write("a.py", "a = 1\n");
    turn.stop().is_silent();
}

/// None of these programs is installed here, so only the policy is tested.
#[test]
fn less_common_checks_are_adopted_as_ci_has_them() {
    for (step, file, check) in [
        ("vendor/bin/phan", ("composer.json", "{}"), "vendor/bin/phan []"),
        ("php artisan dusk", ("composer.json", "{}"), "php artisan dusk [] later"),
        ("tach check", ("tach.toml", ""), "tach check []"),
        ("bundle exec sus", ("Gemfile", ""), "bundle exec sus []"),
        (
            "rake rubocop",
            ("Rakefile", "require 'cookstyle'\nRuboCop::RakeTask.new\n"),
            "cookstyle [rubocop]",
        ),
        ("wasm-pack test --node", ("a.rs", ""), "wasm-pack test --node [] later"),
        ("npx vp check", ("package.json", "{}"), "npx --no-install vp check []"),
        ("./gradlew ktlintCheck", ("gradlew", ""), "./gradlew ktlintCheck []"),
    ] {
        assert_eq!(checks(&[(CI, &running(&[step])), file]), [check]);
    }
}
