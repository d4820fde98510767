//! Prose puts no tool's check in play, unless something names it.

use crate::resolver::Resolver;

fn project(run: &str, files: &[(&str, &str)]) -> Resolver {
    Resolver::new(&format!("[check.t]\nrun = '{run}'\ntool = 'pytest'\n"), files)
}

#[test]
fn only_prose_at_the_root_or_in_docs_is_left_out() {
    let mut project =
        project("pytest", &[("a.py", "# See docs/guide.md\n"), ("LICENSE", "See README.md")]);
    for prose in ["README.md", "HISTORY.rst", "LICENSE", "docs/guide.md", "docs/dev/notes.rst"] {
        assert_eq!(project.affected_by(prose), "", "{prose}");
    }
    for other in
        ["docs/example.py", "src/prompt.md", "tests/data/README.md", "requirements.txt", "a.mdx"]
    {
        assert_eq!(project.affected_by(other), "t", "{other}");
    }
}

#[test]
fn prose_is_covered_for_as_long_as_a_source_names_it() {
    let mut project = project("pytest", &[]);
    assert_eq!(project.affected_by("docs/guide.md"), "");
    project.project.write("test_a.py", "open('docs/guide.md')");
    assert_eq!(project.covering("docs/guide.md"), "t");
    assert_eq!(project.covering("docs/other.md"), "");
    project.project.write("test_a.py", "");
    assert_eq!(project.covering("docs/guide.md"), "");
}

#[test]
fn a_command_or_its_script_may_read_prose() {
    let scripts =
        r#"{"scripts": {"test": "run-s lint:*", "lint:md": "markdownlint .", "unit": "jest"}}"#;
    let files =
        [("package.json", scripts), ("Makefile", "test:\n\tsphinx-build -b doctest . out\n")];
    for run in [
        "pytest docs",
        "pytest --doctest-glob=*.md",
        "npm test",
        "make test",
        "ruff format --check",
    ] {
        assert_eq!(project(run, &files).affected_by("docs/guide.md"), "t", "{run}");
    }
    assert_eq!(project("npm run unit", &files[..1]).affected_by("docs/guide.md"), "");
}

#[test]
fn a_readme_that_is_only_published_has_to_exist() {
    let files = [("pyproject.toml", "[project]\nreadme = 'README.md'\n"), ("README.md", "")];
    let mut project = project("pytest", &files);
    assert_eq!(project.affected_by("README.md"), "");
    project.project.sh("rm README.md");
    assert_eq!(project.covering("README.md"), "t");
}

#[test]
fn a_check_without_a_tool_or_inside_docs_keeps_its_prose() {
    let policy =
        "[check.plain]\nrun = 'true'\n[check.site]\nrun = 'true'\ntool = 'vitest'\ndir = 'docs'\n";
    assert_eq!(Resolver::new(policy, &[]).affected_by("docs/guide.md"), "plain site");
}

#[test]
fn prose_that_one_package_reads_affects_that_package() {
    let policy = "[check.t]\nrun = 'true'\ntool = 'cargo'\ndir = '*'\n";
    let includes = "#![doc = include_str!(\"../../README.md\")]";
    let files = [("a/Cargo.toml", ""), ("a/src/lib.rs", includes), ("b/Cargo.toml", "")];
    let mut workspace = Resolver::new(policy, &files);
    assert_eq!(workspace.affected_by("README.md"), "t:a");
    assert_eq!(workspace.affected_by("b/README.md"), "");
}
