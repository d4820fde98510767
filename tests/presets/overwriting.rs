//! A script that changes the project's files on the way to its check is not run as it stands.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running};

fn is_adopted(step: &str) -> bool {
    let ci = running(&["pytest", "./lint.sh"]);
    let script = format!("#!/bin/sh\n{step}\nown-linter\n");
    let kept = [("VERSION", "1"), ("src/a.txt", ""), ("new/a.txt", "")];
    let all = checks(&[&[(CI, &*ci), ("lint.sh", &script), PYTEST][..], &kept].concat());
    all.iter().any(|it| it.contains("./lint.sh"))
}

#[test]
fn a_script_that_removes_moves_or_edits_kept_files_is_not_adopted() {
    for step in [
        "rm -rf ./src/",
        "rm -f out src/*.txt",
        "rimraf src",
        "mv src old",
        "cp -r new/* src/",
        "ln -sf other VERSION",
        "jq . a.json | sponge VERSION",
        "sed -Ei s/a/b/ VERSION",
        "sed -e s/a/b/ -i VERSION",
        "awk -i inplace 1 VERSION",
        "yq -i .a=1 a.yml",
        r"find . -name '*.txt' -exec sed -i s/a/b/ {} \;",
        "patch -p1 < a.patch",
        "python scripts/update_readme.py",
        "UPDATE_SNAPSHOTS=1 own-runner",
    ] {
        assert!(!is_adopted(step), "{step}");
    }
}

#[test]
fn a_script_that_only_reads_them_or_tidies_its_output_is_adopted() {
    for step in
        ["rm -rf out", "cp -r src out", "cp VERSION src/", "sed -n 1p VERSION", "mv a.log b.log"]
    {
        assert!(is_adopted(step), "{step}");
    }
}

#[test]
fn a_test_runner_is_not_told_to_save_snapshots() {
    let scripts = r#"{"scripts": {"test": "cross-env UPDATE_SNAPSHOT=1 jest"}}"#;
    assert_eq!(checks(&[("package.json", scripts)]), ["npx --no-install jest [jest]"]);

    let ci = running(&["INSTA_UPDATE=always cargo insta test --accept"]);
    let written = checks(&[(CI, &ci), ("Cargo.toml", "[package]")]);
    assert_eq!(written, ["cargo test --no-fail-fast [cargo]"]);

    let ci = running(&["INSTA_UPDATE=no cargo test"]);
    let written = checks(&[(CI, &ci), ("Cargo.toml", "[package]")]);
    assert_eq!(written, ["INSTA_UPDATE=no cargo test --no-fail-fast [cargo]"]);
}

#[test]
fn a_linter_in_a_container_is_listed_and_its_settings_stand_in() {
    let ci = running(&["pytest", "docker compose run --rm app flake8"]);
    let project = Project::with_files(&[(CI, &ci), (".flake8", "[flake8]\n"), PYTEST]);
    project.notyet(&["init"]).exits(0).prints("`docker compose run --rm app flake8`");
    assert_eq!(checks_in(&project), ["pytest [pytest]", "flake8 [flake8]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_check_leaves_alone_the_reports_and_caches_that_git_keeps() {
    let python = [
        ("pytest.ini", "[pytest]\naddopts = --cov=tests\n"),
        ("tests/test_a.py", "def test_a():\n    pass\n"),
    ];
    let jest = [
        ("package.json", "{\"scripts\": {\"test\": \"jest --coverage\"}}"),
        ("a.test.js", "test('a', () => {});\n"),
    ];
    let by_settings = [
        (
            "package.json",
            "{\"scripts\": {\"test\": \"jest\"}, \"jest\": {\n\"collectCoverage\": true}}",
        ),
        jest[1],
    ];
    let tsc = [
        ("package.json", r#"{"scripts": {"typecheck": "tsc --noEmit"}}"#),
        ("tsconfig.json", r#"{"compilerOptions": {"incremental": true, "types": []}}"#),
        ("a.ts", "export {};\n"),
    ];
    let case = "<?php\nclass ATest extends PHPUnit\\Framework\\TestCase {\n\
        function testA() { $this->assertTrue(true); usleep(1000 * filesize(__FILE__)); }\n}\n";
    let ci = running(&["phpunit"]);
    let settings =
        "<phpunit><testsuite name='a'><directory>tests</directory></testsuite></phpunit>";
    let php = [(CI, &*ci), ("phpunit.xml", settings), ("tests/ATest.php", case)];
    for (files, run, source) in [
        (
            &php[..],
            "mkdir -p vendor/bin && ln -s \"$(command -v phpunit)\" vendor/bin/ && phpunit",
            "tests/ATest.php",
        ),
        (&python, "pytest", "tests/test_a.py"),
        (&jest, "npm test", "a.test.js"),
        (&by_settings, "npm test", "a.test.js"),
        (&tsc, "npm run typecheck", "a.ts"),
    ] {
        let project = installed(files);
        project.sh(&format!("{run} 2>&1"));
        project.commit();
        project.notyet(&["init"]).exits(0);
        project.write(source, project.read(source) + "\n\n").commit();
        project.notyet(&["check"]).exits(0);
        assert_eq!(project.sh("git status --porcelain --untracked-files=no"), "", "{run}");
    }
}

#[test]
fn a_script_does_not_run_without_the_folder_that_ci_gives_it() {
    let ci = running(&["pytest", "bash tests/run_tests.sh \"$(mktemp -d)\""]);
    let script = ("tests/run_tests.sh", "#!/bin/bash\n./harness --into \"$HOME/$1\"\n");
    let project = Project::with_files(&[(CI, &ci), PYTEST, script]);
    project.notyet(&["init"]).exits(0).prints("also runs");
    assert_eq!(checks_in(&project), ["pytest [pytest]"]);
}
