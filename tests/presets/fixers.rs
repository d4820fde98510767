//! No command that `init` writes rewrites files, waits for changes or hides a failure.

use crate::common::Project;
use crate::written::{CI, GOFMT, PYTEST, checks, checks_in, running};

fn of_scripts(scripts: &str) -> Vec<String> {
    checks(&[("package.json", &format!("{{\"scripts\": {{{scripts}}}}}")), ("src/a.js", "")])
}

#[test]
fn a_checking_script_is_preferred_to_a_fixing_one() {
    assert_eq!(
        of_scripts(r#""lint": "biome lint --write .", "lint:check": "biome lint .""#),
        ["npm run lint:check [biome]"]
    );
}

#[test]
fn a_script_that_only_fixes_is_run_in_its_checking_form() {
    assert_eq!(
        of_scripts(r#""lint": "npm run es -- --fix", "es": "eslint src""#),
        ["npx --no-install eslint src [eslint]"]
    );
    assert_eq!(
        of_scripts(r#""test": "jest", "pretest": "prettier -w .""#),
        ["npx --no-install jest [jest]"]
    );
    assert_eq!(of_scripts(r#""test": "jest -u --watchAll""#), ["npx --no-install jest [jest]"]);
    assert_eq!(of_scripts(r#""test": "mocha || true""#), ["npx --no-install mocha [mocha]"]);
}

#[test]
fn an_unknown_fixer_is_not_run_at_all() {
    assert_eq!(of_scripts(r#""test": "jest", "lint": "tidy-up --fix src""#), ["npm test [jest]"]);
}

#[test]
fn a_setting_that_makes_a_linter_fix_is_overridden() {
    assert_eq!(
        checks(&[("ruff.toml", "fix = true\n"), ("a.py", "")]),
        ["ruff check --no-fix [ruff]"]
    );
}

#[test]
fn a_target_that_tidies_before_it_tests_is_not_run_whole() {
    let make = "all: fmt\n\tgo mod tidy\n\t./prepare\n\tgo test ./...\nfmt:\n\tgo fmt ./...\n";
    assert_eq!(
        checks(&[(CI, &running(&["make"])), ("Makefile", make), ("go.mod", ""), ("a_test.go", "")]),
        ["go test -v ./... [go]", GOFMT]
    );
}

#[test]
fn pre_commit_runs_only_the_hooks_that_are_known_to_check() {
    let hooks = "repos:\n- hooks: [{id: check-yaml}, {id: end-of-file-fixer}, {id: mystery}, {id: codespell, args: [-w]}]\n\
                 - hooks: [{id: ruff, args: [--fix]}, {id: ruff-format}, {id: mypy}, {id: flake8}, {id: pylint, stages: [manual]}]\n";
    let ci = running(&["pytest", "pre-commit run --all-files"]);
    assert_eq!(
        checks(&[(CI, &ci), (".pre-commit-config.yaml", hooks), ("pyproject.toml", ""), PYTEST]),
        [
            "pytest [pytest]",
            "pre-commit run mypy --all-files [mypy]",
            "pre-commit run flake8 --files {files} [flake8]",
            "ruff check [ruff]",
            "ruff format --check [ruff]",
            "SKIP=codespell,end-of-file-fixer,flake8,mypy,mystery,ruff,ruff-format pre-commit run --files {files} []",
        ]
    );
}

#[test]
fn a_script_whose_output_option_names_a_tracked_file_is_taken_apart() {
    let manifest = ("package.json", r#"{"scripts": {"test": "jest && badge -o badge.svg"}}"#);
    assert_eq!(checks(&[manifest, ("badge.svg", "")]), ["npx --no-install jest [jest]"]);
}

#[test]
fn a_hooks_linter_keeps_its_version_and_an_unknown_hook_is_listed() {
    let hooks = "repos:\n\
        - {repo: https://example.org/ruff-pre-commit, rev: v0.14.1, hooks: [{id: ruff, args: [--fix]}]}\n\
        - {repo: https://example.org/a, rev: v1, hooks: [{id: ast-grep}, {id: a-rule}, {id: end-of-file-fixer}]}\n";
    let written = |hooks: &str| {
        let project = Project::with_files(&[
            (CI, &running(&["pre-commit run"])),
            (".pre-commit-config.yaml", hooks),
            ("pyproject.toml", ""),
            ("uv.lock", ""),
            ("a.py", ""),
        ]);
        project.notyet(&["init"]).exits(0).prints("`a-rule`").never_prints("`end-of");
        checks_in(&project)
    };
    let ruff = "uv run --with ruff==0.14.1 ruff check [ruff]";
    let rest = "SKIP=a-rule,end-of-file-fixer,ruff uv run --with pre-commit pre-commit run --files {files} []";
    assert_eq!(written(hooks), [ruff, rest]);
    for option in ["--update-all", "-U"] {
        let fixing = hooks.replace("ast-grep", &format!("ast-grep, args: [{option}]"));
        assert_eq!(written(&fixing), [ruff], "{option}");
    }
}

#[test]
fn a_fixer_among_the_steps_of_a_release_gives_its_checking_form() {
    let tasks = "[tool.poe.tasks]\nlint = 'ruff check --fix'\ntest = 'pytest'\nrelease = ['lint', 'test']\n";
    let ci = running(&["poe release"]);
    assert_eq!(
        checks(&[(CI, &ci), ("pyproject.toml", tasks)]),
        ["pytest [pytest]", "ruff check [ruff]"]
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_fixer_that_runs_without_pre_commit_keeps_its_exclusions() {
    let hooks = "exclude: migrations/\nrepos:\n- repo: x\n  hooks: [{ id: ruff-format }]\n";
    let untidy = "a = 'a'\n";
    let project = crate::growth::set_up(crate::journey::installed(&[
        (".pre-commit-config.yaml", hooks),
        ("pyproject.toml", ""),
        ("app/migrations/first.py", untidy),
        (".gitignore", ".ruff_cache\n"),
    ]));
    let turn = project.turn();
    turn.write("app/migrations/second.py", untidy).write("app/a.py", "a = 1\n");
    turn.stop().passes();
    turn.write("app/a.py", untidy);
    turn.stop().blocks("app/a.py");
}
