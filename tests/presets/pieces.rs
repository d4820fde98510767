//! A suite that CI runs in pieces must not lose any of them.

use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running, workflow};

#[test]
fn one_shard_is_never_taken_for_the_suite() {
    let ci = workflow(
        "strategy: {matrix: {shard: [1, 2]}}, env: {CI_SHARD: '${{ matrix.shard }}'}, steps: [\
         {run: pytest}, {run: 'node run-e2e.js --shard ${{ matrix.shard }} --shards 2'}]",
    );
    let code = ("conftest.py", "os.environ['CI_SHARD']\n");
    assert_eq!(
        checks(&[(CI, &ci), code, ("run-e2e.js", ""), PYTEST]),
        ["pytest [pytest]", "node run-e2e.js [] later"]
    );
}

#[test]
fn each_round_of_a_loop_is_a_check_however_many_there_are() {
    let ci = running(&["for part in a b c d e f; do pytest tests/$part; done"]);
    let names = ["a", "b", "c", "d", "e", "f"];
    let paths = names.map(|it| format!("tests/{it}/test_it.py"));
    let mut files: Vec<(&str, &str)> = paths.iter().map(|it| (&**it, PYTEST.1)).collect();
    files.push((CI, &ci));
    assert_eq!(checks(&files), names.map(|it| format!("pytest tests/{it} [pytest]")));
}

#[test]
fn a_go_workspace_is_tested_in_its_modules() {
    let ci = running(&["for m in $(go list -m); do (cd $m && go test ./...); done"]);
    assert_eq!(
        checks(&[(CI, &ci), ("go.work", "use ./a\n"), ("a/go.mod", ""), ("a/a_test.go", "")]),
        ["a: go test -v ./... [go]", "a: go vet ./... [go-vet]"]
    );
}

#[test]
fn the_operands_that_tox_and_nox_pass_on_are_kept() {
    let tox = ("tox.ini", "[testenv]\ncommands = pytest {posargs:other}\n");
    let ci = running(&["tox -e py311,py312 -- tests"]);
    assert_eq!(checks(&[(CI, &ci), tox, ("other/a.py", ""), PYTEST]), ["pytest tests [pytest]"]);

    let nox = "@nox.session\ndef mypy(session):\n    args = session.posargs or [\"src\", \"tests\"]\n    \
               session.run(\"mypy\", *args)\n";
    let ci = running(&["mypy --install-types --non-interactive", "nox -s mypy"]);
    let written = checks(&[(CI, &ci), ("noxfile.py", nox), ("src/a.py", ""), ("tests/a.py", "")]);
    assert_eq!(written, ["mypy src tests [mypy]"]);
}

#[test]
fn system_tests_and_tests_of_a_server_wait_for_notyet_check() {
    let ci = running(&["bin/rails db:test:prepare test test:system"]);
    assert_eq!(
        checks(&[(CI, &ci), ("bin/rails", "#!/usr/bin/env ruby\n"), ("Gemfile", "")]),
        [
            "bin/rails db:test:prepare test [minitest]",
            "bin/rails db:test:prepare test:system [] later"
        ]
    );

    let scripts = r#"{"scripts": {"dev": "wrangler dev", "test:integration": "vitest run api"}}"#;
    let ci = running(&["npm run dev &", "npm run test:integration"]);
    assert_eq!(
        checks(&[(CI, &ci), ("package.json", scripts)]),
        ["npm run test:integration [vitest] later"]
    );
}

#[test]
fn a_second_runner_and_the_tests_of_the_tooling_join_the_main_suite() {
    let ci = running(&["bun test test/node", "node --test scripts/a.test.js"]);
    let files = [
        (CI, &*ci),
        ("package.json", "{}"),
        ("bun.lock", ""),
        ("test/node/a.test.js", ""),
        ("scripts/a.test.js", ""),
    ];
    let mut written = checks(&files);
    written.sort();
    assert_eq!(written, ["bun test test/node [bun]", "node --test scripts/a.test.js [node]"]);
}

#[test]
fn the_stricter_of_two_runs_is_taken() {
    let ci = running(&["vendor/bin/phpunit", "vendor/bin/phpunit --fail-on-risky"]);
    assert_eq!(
        checks(&[(CI, &ci), ("composer.json", "{}")]),
        ["vendor/bin/phpunit --fail-on-risky [phpunit]"]
    );

    let ci = running(&["npx vitest run", "npx vitest run --coverage"]);
    for (settings, option) in [("{\n  thresholds: { lines: 90 } }", " --coverage"), ("{}", "")] {
        assert_eq!(
            checks(&[(CI, &ci), ("package.json", "{}"), ("vitest.config.js", settings)]),
            [format!("npx --no-install vitest run{option} [vitest]")]
        );
    }
}

#[test]
fn a_job_that_only_a_label_starts_is_left_out() {
    let ci = "on: pull_request\njobs:\n  a: {steps: [{run: pytest}]}\n  b:\n    \
              if: github.event_name != 'pull_request' || github.event.label.name == 'full'\n    \
              steps: [{run: mypy .}]\n";
    assert_eq!(checks(&[(CI, ci), PYTEST]), ["pytest [pytest]"]);
}

#[test]
fn unittest_keeps_the_folder_that_it_starts_in() {
    let ci = running(&["python -m unittest discover -s system/tests"]);
    assert_eq!(
        checks(&[(CI, &ci), ("system/tests/test_a.py", "import unittest\n")]),
        ["python3 -m unittest discover -s system/tests [unittest]"]
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_go_package_that_ci_builds_and_never_tests_is_still_compiled() {
    let ci = running(&["go test ./pkg/...", "go build -o app cmd/app/main.go"]);
    let project = installed(&[
        (CI, &ci),
        ("go.mod", "module a\ngo 1.22\n"),
        ("pkg/a_test.go", "package pkg\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n"),
        ("cmd/app/main.go", "package main\nfunc main() {}\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    assert_eq!(project.sh("git status --porcelain"), "");
    project.edit("cmd/app/main.go", "{}", "{ missing() }");
    project.notyet(&["check"]).exits(1).prints("undefined: missing");
}

#[test]
fn a_plain_run_does_not_stand_for_a_narrow_one_that_looks_harder() {
    let ci = running(&["go test ./...", "go test -race ./pool"]);
    let written = checks(&[(CI, &ci), ("go.mod", ""), ("pool/a_test.go", "")]);
    assert_eq!(written, ["go test -v ./... [go]", "go test -v -race ./pool [go]"]);

    let ci = running(&["cargo test", "cargo test --lib --all-features"]);
    assert_eq!(
        checks(&[(CI, &ci), ("Cargo.toml", "[package]\nname = 'a'\n")]),
        [
            "cargo test --no-fail-fast [cargo]",
            "cargo test --no-fail-fast --lib --all-features [cargo]"
        ]
    );
}

#[test]
fn each_of_mavens_groups_is_a_check() {
    let ci = running(&["mvn -B test -Dgroups=unit", "mvn -B test -Dgroups=service"]);
    assert_eq!(
        checks(&[(CI, &ci), ("pom.xml", "")]),
        ["mvn -B test -Dgroups=unit [maven]", "mvn -B test -Dgroups=service [maven]"]
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_go_suite_that_ci_leaves_out_is_not_run() {
    let test = |body: &str| {
        format!("package a\nimport \"testing\"\nfunc TestIt(t *testing.T) {{ {body} }}\n")
    };
    let makefile =
        "PACKAGES = $(shell go list ./... | grep -v /e2e)\ntest:\n\tgo test $(PACKAGES)\n";
    for step in [
        "make test",
        "go test $(go list ./... | grep -v '/vendor/' | grep -Ev \"/e2e\")",
        "go list ./... | grep -v /e2e | xargs go test",
    ] {
        let project = installed(&[
            (CI, &running(&[step])),
            ("Makefile", makefile),
            ("go.mod", "module x\n"),
            ("a/a_test.go", &test("")),
            ("test/e2e/a_test.go", &test("t.Fatal(\"no cluster\")")),
        ]);
        project.notyet(&["init"]).exits(0).never_prints("Warning");
        assert_eq!(checks_in(&project), ["go test -v $(go list ./... | grep -Ev /e2e) [go]"]);
        project.commit();
        project.notyet(&["check"]).exits(0);
        let turn = project.turn();
        project.write("b/b_test.go", test("t.Fail()"));
        turn.stop().blocks("TestIt");
    }
}

#[test]
fn a_go_package_that_is_only_tested_elsewhere_is_not_left_out() {
    let ci = running(&["go test $(go list ./... | grep -v /slow)"]);
    assert_eq!(checks(&[(CI, &ci), ("go.mod", "")]), ["go test -v ./... [go]"]);
}

#[test]
fn a_maven_profile_or_module_may_be_named_like_a_phase() {
    for (typed, written) in [
        ("mvn -B verify -P integration-test", "mvn -B -Pintegration-test test [maven]"),
        ("mvn -B -pl test verify", "mvn -B --projects=test test [maven]"),
    ] {
        assert_eq!(checks(&[(CI, &running(&[typed])), ("pom.xml", "")]), [written]);
    }
}
