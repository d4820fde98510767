//! Each lint and type command that `init` writes, run for real.

use crate::journey::{RedProject, installed};
use crate::test_runners::NODE_LITTER;
use crate::written::{CI, checks, checks_in, running, workflow};

const PYTHON_CACHES: (&str, &str) = (".gitignore", ".*_cache\n");
const PYTHON_TYPES: RedProject = RedProject {
    files: &[],
    commands: &[],
    source: "src/fees.py",
    old_failure: "missing",
    repair: ["missing", "1"],
    damage: ["= 10", "= unheard_of"],
    new_failure: "unheard_of",
};
const FEES_PY: (&str, &str) = ("src/fees.py", "late: int = missing\nlost: int = 10\n");

#[test]
#[ignore = "needs .ci/runners"]
fn mypy() {
    RedProject {
        files: &[FEES_PY, PYTHON_CACHES, ("mypy.ini", "[mypy]\n")],
        commands: &["mypy src [mypy]"],
        ..PYTHON_TYPES
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn pyright() {
    RedProject {
        files: &[FEES_PY, ("pyrightconfig.json", "{}")],
        commands: &["pyright [pyright]"],
        ..PYTHON_TYPES
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn ruff_that_is_set_to_fix() {
    RedProject {
        files: &[FEES_PY, PYTHON_CACHES, ("ruff.toml", "fix = true\n")],
        commands: &["ruff check --no-fix [ruff]"],
        damage: ["lost: int", "import os\nlost: int"],
        new_failure: "`os` imported",
        ..PYTHON_TYPES
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn ruff_in_preview_which_gives_its_rules_by_name() {
    for format in ["full", "concise"] {
        let settings = format!("preview = true\noutput-format = '{format}'\n");
        RedProject {
            files: &[FEES_PY, PYTHON_CACHES, ("ruff.toml", &settings)],
            commands: &["ruff check [ruff]"],
            damage: ["lost: int", "import os\nlost: int"],
            new_failure: "unused-import: `os` imported",
            ..PYTHON_TYPES
        }
        .goes_from_red_to_green();
    }
}

const SCRIPT: RedProject = RedProject { source: "src/fees.ts", ..PYTHON_TYPES };
const FEES_TS: (&str, &str) =
    ("src/fees.ts", "export const late = missing;\nexport const lost = 10;\n");

#[test]
#[ignore = "needs .ci/runners"]
fn tsc_where_no_script_runs_it() {
    let manifest = ("package.json", r#"{"devDependencies": {"typescript": "5"}}"#);
    let settings = (
        "tsconfig.json",
        r#"{"compilerOptions": {"types": [], "lib": ["es5"]}, "include": ["src"]}"#,
    );
    RedProject {
        files: &[FEES_TS, manifest, settings, NODE_LITTER],
        commands: &["npx --no-install tsc --noEmit [tsc]"],
        ..SCRIPT
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn biome_where_the_only_script_fixes() {
    let manifest = ("package.json", r#"{"scripts": {"lint": "biome lint --write --unsafe src"}}"#);
    let settings = (
        "biome.json",
        r#"{"linter": {"rules": {"correctness": {"noUndeclaredVariables": "error"}}}}"#,
    );
    RedProject {
        files: &[FEES_TS, manifest, settings, NODE_LITTER],
        commands: &["npx --no-install biome lint --max-diagnostics=none src [biome]"],
        damage: ["export const lost", "debugger;\nexport const lost"],
        new_failure: "noDebugger",
        ..SCRIPT
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn oxlint() {
    let settings = (".oxlintrc.json", r#"{"rules": {"no-undef": "error"}}"#);
    RedProject {
        files: &[FEES_TS, ("package.json", "{}"), settings, NODE_LITTER],
        commands: &["npx --no-install oxlint [oxlint]"],
        ..SCRIPT
    }
    .goes_from_red_to_green();
}

#[test]
#[ignore = "needs .ci/runners"]
fn prettier_where_ci_writes_and_then_compares() {
    let ci = running(&["npx prettier --write src", "git diff --exit-code"]);
    let project = installed(&[
        (CI, &ci),
        ("package.json", "{}"),
        NODE_LITTER,
        ("src/old.js", "a( 1 )"),
        ("src/new.js", "b(1);\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["npx --no-install prettier --check src [prettier]"]);
    project.notyet(&["accept", "--save"]).exits(0);
    let turn = project.commit().turn();
    project.write("src/new.js", "b( 2 )");
    turn.stop().blocks("src/new.js");
    assert_eq!(project.read("src/new.js"), "b( 2 )");
    project.write("src/new.js", "b(2);\n");
    turn.stop().passes();
}

#[test]
#[ignore = "needs .ci/runners"]
fn pre_commit_on_the_changed_files_and_without_its_fixers() {
    let hooks = "repos:\n- repo: local\n  hooks:\n\
        \x20 - {id: no-secret, name: no secret, language: pygrep, entry: 'hunter[2]'}\n\
        \x20 - {id: shout, name: shout, language: system, entry: sed -i s/a/A/}\n";
    let project = installed(&[(".pre-commit-config.yaml", hooks), ("old.txt", "hunter2\n")]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["SKIP=shout pre-commit run --files {files} []"]);
    let turn = project.commit().turn();
    project.write("new.txt", "a hunter2\n");
    turn.stop().blocks("new.txt");
    project.write("new.txt", "a\n");
    turn.stop().passes();
    assert_eq!(project.read("new.txt"), "a\n");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_source_file_that_a_script_only_names_is_free_to_change() {
    let manifest = r#"{"scripts": {"test": "prettier -c src/a.js", "lint": "eslint src/a.js"}}"#;
    let project = installed(&[
        ("package.json", manifest),
        (".gitignore", "node_modules\n"),
        ("eslint.config.js", "module.exports = [{ rules: { 'no-var': 'error' } }];\n"),
        ("src/a.js", "exports.a = 1;\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    let turn = project.turn();
    project.write("src/a.js", "exports.a = 2;\n");
    turn.stop().passes();
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_makefile_that_wraps_cmake_still_configures_its_own_build() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\nenable_testing()\n\
                 add_test(NAME a COMMAND true)\nfile(WRITE ${CMAKE_BINARY_DIR}/lint.sh true)\n";
    let project = installed(&[
        ("CMakeLists.txt", lists),
        ("Makefile", "lint: build\n\tsh build/lint.sh\nbuild:\n\tcmake -S . -B build\n"),
        (".gitignore", "build\n"),
        (CI, &running(&["ctest", "make lint"])),
    ]);
    project.notyet(&["init"]).exits(0);
    project.commit().notyet(&["check"]).exits(0).prints("2 passed");
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
#[ignore = "needs .ci/runners"]
fn flake8_and_compileall_stay_out_of_the_persons_environment() {
    let ci = running(&["flake8 .", "python -m compileall -q ."]);
    for settings in ["[flake8]\nexclude = old\n", "[flake8]\nextend-exclude = old\n"] {
        let project = installed(&[
            (CI, &ci),
            (".flake8", settings),
            (".gitignore", ".venv\n__pycache__\n"),
            ("a.py", "A = 1\n"),
            ("old/b.py", "import os\n"),
        ]);
        project.write(".venv/lib/python2.py", "print 'a'\n");
        project.notyet(&["init"]).exits(0);
        project.commit();
        project.notyet(&["check"]).exits(0).prints("2 passed");
        project.write("a.py", "A = missing\n");
        project.notyet(&["check"]).exits(1).prints("F821");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_program_that_ci_builds_must_compile_without_its_tests() {
    let project = installed(&[
        (CI, &running(&["cargo build", "cargo test"])),
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2024'\n"),
        ("src/main.rs", "fn greet() {}\nfn main() { greet() }\n#[test]\nfn runs() { main() }\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("src/main.rs", "fn greet", "#[cfg(test)]\nfn greet");
    project.notyet(&["check"]).exits(1).prints("greet");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_linter_that_find_starts_takes_each_file() {
    let ci = running(&[r"find . -name '*.php' -exec php -l {} \;"]);
    let project = installed(&[(CI, &ci), ("a.php", "<?php\n"), ("b c.php", "<?php\n")]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.write("new file.php", "<?php function (\n");
    project.notyet(&["check"]).exits(1).prints("new file.php");
}

#[test]
fn an_action_for_many_linters_runs_those_that_are_switched_on() {
    let step =
        "uses: wearerequired/lint-action@v2, with: {flake8: true, flake8_args: src, mypy: false}";
    let ci = workflow(&format!("steps: [{{{step}}}]"));
    assert_eq!(checks(&[(CI, &ci), ("src/a.py", "")]), ["flake8 src [flake8]"]);
}

#[test]
fn each_hook_of_tsc_for_another_project_is_a_check() {
    let hook = |it| {
        format!("{{id: {it}, language: system, entry: npx tsc --noEmit -p {it}/tsconfig.json}}")
    };
    let hooks = format!("repos: [{{repo: local, hooks: [{}, {}]}}]", hook("app"), hook("tools"));
    let ci = running(&["npx tsc --noEmit -p app/tsconfig.json"]);
    let found = checks(&[
        (CI, &ci),
        (".pre-commit-config.yaml", &hooks),
        ("app/tsconfig.json", "{}"),
        ("tools/tsconfig.json", "{}"),
    ]);
    assert_eq!(
        found,
        ["app", "tools"].map(|it| format!("tsc --noEmit -p {it}/tsconfig.json [tsc]"))
    );
}
