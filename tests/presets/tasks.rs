//! The scripts, targets and recipes that CI calls.

use crate::common::Project;
use crate::written::{CI, PYTEST, checks, checks_in, running};

#[test]
fn a_task_is_adopted_by_its_name_beside_the_programs_that_we_know() {
    let makefile = "test-shell:\n\t./check-shell\ntest-docs:\n\t./check-docs\n\
                    parser-test:\n\tcc -o $@ a.c\n";
    let ci = running(&["pytest", "make test-shell test-docs parser-test"]);
    assert_eq!(
        checks(&[(CI, &ci), ("Makefile", makefile), PYTEST]),
        ["pytest [pytest]", "make test-shell []"]
    );
}

#[test]
fn a_script_that_overwrites_a_tracked_file_is_listed_and_not_run() {
    for script in ["./a.out > expected.txt\n", "./a.out\ncp found.txt expected.txt\n"] {
        let ci = running(&["pytest", "sh test-output.sh", "git diff --exit-code"]);
        let project = Project::with_files(&[
            (CI, &ci),
            ("test-output.sh", script),
            ("expected.txt", ""),
            PYTEST,
        ]);
        project.notyet(&["init"]).exits(0).prints("`sh test-output.sh` (ci.yml)");
        assert_eq!(checks_in(&project), ["pytest [pytest]"]);
    }
}

#[test]
fn a_script_that_asks_git_what_to_test_is_run_on_everything() {
    let files = [
        (CI, &*running(&["npm test"])),
        ("package.json", r#"{"scripts": {"test": "nx affected -t lint,test"}}"#),
    ];
    assert_eq!(
        checks(&files),
        ["npx --no-install nx run-many -t test []", "npx --no-install nx run-many -t lint []"]
    );
}

#[test]
fn a_folder_of_tests_may_have_any_usual_name() {
    for script in ["jest __tests__", "tsup && cd dist && jest"] {
        let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
        assert_eq!(
            checks(&[("package.json", &manifest), ("__tests__/a.js", "")]),
            ["npm test [jest]"]
        );
    }
}

#[test]
fn arguments_reach_the_recipes_of_a_justfile() {
    let justfile = "run +args:\n  uv run {{ if a { 'b' } else { '' } }} {{ args }}\n\
                    types: (run \"mypy\" \"src\")\ntest *flags:\n  @just run pytest {{ flags }}\n";
    let ci = running(&["just types", "just test tests"]);
    assert_eq!(
        checks(&[(CI, &ci), ("justfile", justfile), ("src/a.py", ""), PYTEST]),
        ["pytest tests [pytest]", "mypy src [mypy]"]
    );
}

#[test]
fn uv_fetches_no_package_that_is_only_named_like_a_program() {
    let project = "[project]\nname = 'a'\n[dependency-groups]\nqa = ['poethepoet']\n\
                   [tool.poe.tasks]\nlint = './lint'\n";
    let ci = running(&["uv run poe lint", "uv run trial a"]);
    assert_eq!(
        checks(&[(CI, &ci), ("pyproject.toml", project), ("uv.lock", "")]),
        ["uv run trial a []", "uv run --group qa poe lint []"]
    );
}

#[test]
fn a_program_that_we_do_not_know_is_adopted_only_where_it_plainly_checks() {
    let ci = running(&[
        "bundle exec rspec",
        "bundle exec rake spec:norails",
        "bundle exec herb analyze",
        "bundle exec erb-format --lint",
        "bundle exec mdlint --output .",
        "bundle exec rake test:install",
        "vcpkg test",
    ]);
    assert_eq!(
        checks(&[(CI, &ci), ("Gemfile", ""), ("spec/a_spec.rb", "")]),
        [
            "bundle exec rspec [rspec]",
            "bundle exec rake spec:norails []",
            "bundle exec herb analyze []"
        ]
    );
}

#[test]
fn a_list_that_is_closed_under_its_key_is_read_and_a_broken_file_is_named() {
    let ci = "on: push\njobs:\n  a:\n    steps: [\n      {run: pytest -n 2},\n    ]\n";
    let project = Project::with_files(&[(CI, ci), (".gitlab-ci.yml", "a: [\n"), PYTEST]);
    project.notyet(&["init"]).exits(0).prints(".gitlab-ci.yml, which could not be read");
    assert_eq!(checks_in(&project), ["pytest -n 2 [pytest]"]);
}

#[test]
fn a_second_run_with_an_option_that_we_do_not_know_is_listed() {
    let ci = running(&["pytest", "pytest --nomigrations", "pytest -n 2"]);
    let project = Project::with_files(&[(CI, &ci), PYTEST]);
    project.notyet(&["init"]).exits(0).prints("`pytest --nomigrations`").never_prints("-n 2");
}

#[test]
fn a_script_that_goes_to_its_own_folder_is_followed_there() {
    let ci = running(&["sh api/check.sh"]);
    let script = ("api/check.sh", "cd \"$(dirname \"$0\")\"\nflake8\n");
    assert_eq!(checks(&[(CI, &ci), script]), ["api: flake8 [flake8]"]);
}

#[test]
fn a_script_that_ignore_scripts_turns_off_is_not_taken_to_run() {
    let manifest =
        r#"{"scripts": {"test": "mocha", "posttest": "npm run lint", "lint": "eslint ."}}"#;
    let ci = running(&["npm run lint", "npm test --ignore-scripts"]);
    assert_eq!(
        checks(&[(CI, &ci), ("package.json", manifest)]),
        ["npm test --ignore-scripts [mocha]", "npm run lint [eslint]"]
    );
}

#[test]
fn uv_installs_what_tox_would() {
    let tox = "[testenv]\nextras = cli\ndependency_groups = test\ncommands = pytest\n";
    let project = "[dependency-groups]\ntest = ['pytest']\n";
    assert_eq!(
        checks(&[
            (CI, &running(&["tox"])),
            ("tox.ini", tox),
            ("pyproject.toml", project),
            ("uv.lock", ""),
            PYTEST
        ]),
        ["uv run --extra cli --group test pytest [pytest]"]
    );
}

#[test]
fn the_main_suite_is_kept_beside_a_smoke_test() {
    let manifest =
        r#"{"scripts": {"test": "vitest --project unit", "test:smoke": "vitest --project smoke"}}"#;
    for unit in ["npx concurrently 'npm:test --silent'", "mystery-runner test"] {
        let ci = running(&[unit, "npm run test:smoke"]);
        let written = checks(&[(CI, &ci), ("package.json", manifest), ("a.test.js", "")]);
        assert!(
            written.len() == 2 && written.iter().any(|it| it.starts_with("npm test")),
            "{written:?}"
        );
    }
}

#[test]
fn a_program_from_outside_the_project_is_adopted_in_its_checking_form() {
    let ci = running(&[
        "TZ=\"\" go test ./...",
        "pyrefly check --remove-unused-ignores",
        "~/.composer/vendor/bin/phpstan analyse",
        "npx -y -p typescript@5 tsc",
    ]);
    let mut written = checks(&[(CI, &ci), ("go.mod", "")]);
    written.sort();
    assert_eq!(
        written,
        [
            "TZ= go test -v ./... [go]",
            "npx -y -p typescript@5 tsc --noEmit [tsc]",
            "phpstan analyse []",
            "pyrefly check []",
        ]
    );
}

#[test]
fn tox_fills_in_the_variables_that_it_sets() {
    let tox = "[testenv]\nsetenv = CODE = {toxinidir}/src\ncommands = flake8 {posargs:{env:CODE} setup.py}\n";
    let ci = running(&["tox"]);
    let files = [(CI, &*ci), ("tox.ini", tox), ("src/a.py", ""), ("setup.py", "")];
    assert_eq!(checks(&files), ["flake8 ./src setup.py [flake8]"]);
}

#[test]
fn nox_is_followed_through_tags_needs_helpers_and_constants() {
    let nox = "CODE = 'src'\n\n\
        @nox.session(tags=['style'], requires=['types'])\ndef lint(session):\n    _run(session, 'flake8', CODE)\n\n\
        @nox.session\ndef types(session):\n    session.run('mypy', CODE)\n\n\
        @nox.session\ndef other(session):\n    session.run('pylint', CODE)\n";
    let ci = running(&["nox --pythons 3.13 -t style"]);
    let files = [(CI, &*ci), ("noxfile.py", nox), ("src/a.py", "")];
    assert_eq!(checks(&files), ["mypy src [mypy]", "flake8 src [flake8]"]);
}

#[test]
fn an_option_that_a_function_of_make_chooses_is_kept() {
    let rules = "RACE ?= true\nFLAG := $(if $(filter true,$(RACE)),-race,)\ntest:\n\tgo test $(FLAG) ./...\n";
    let first = |step| {
        checks(&[(CI, &running(&[step])), ("Makefile", rules), ("go.mod", "module a\n")]).remove(0)
    };
    assert_eq!(first("make test"), "go test -v -race ./... [go]");
    assert_eq!(first("make test RACE=false"), "go test -v ./... [go]");
}

#[test]
fn poe_has_the_tasks_of_the_files_that_it_includes() {
    let ci = running(&["cd api && poe unit"]);
    let shared = ("shared.toml", "[tool.poe.tasks]\nunit = 'pytest -k unit'\n");
    let own = ("api/pyproject.toml", "[tool.poe]\ninclude = '../shared.toml'\n");
    assert_eq!(checks(&[(CI, &ci), shared, own]), ["api: pytest -k unit [pytest]"]);
}
