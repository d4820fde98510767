//! No literal or file format hides a change from a guard.

use crate::common::Project;

#[test]
fn a_skip_after_an_awkward_literal_is_seen() {
    for (file, awkward, closer) in [
        ("a_test.go", r"const slash = `\`", "const b = `b`"),
        ("a.test.js", "const tick = () => /`/", "const b = `b`"),
        ("a.kt", r#"val slash = """\""""#, r#"val b = """b""""#),
        ("a.php", "<?php # all of src/*", "/* b */"),
    ] {
        let policy = "[check.skips]\ngrep = 'Skip'\nmax = 'start'\ncode_only = true\n";
        let project = Project::new(policy, &[(file, &format!("{awkward}\nt.Fatal()\n{closer}\n"))]);
        let session = project.turn();
        project.edit(file, "Fatal", "Skip");
        session.stop().blocks("t.Skip()");
    }
}

const WORKFLOW: &str = "\
defaults: &defaults
  timeout: 5
jobs:
  test:
    <<: *defaults
    steps:
      - run: make test
  docs: {run: make docs}
";

#[test]
fn a_key_in_yaml_is_protected_with_all_that_it_refers_to() {
    let after_edit = |old: &str, new: &str| {
        let policy = "[check.ci]\nprotect = ['ci.yml#jobs.test']\n";
        let project = Project::new(policy, &[("ci.yml", WORKFLOW)]);
        let session = project.turn();
        project.edit("ci.yml", old, new);
        session.stop()
    };
    after_edit("make test", "exit 0").blocks("ci.yml#jobs.test.steps changed");
    after_edit("timeout: 5", "timeout: 6").blocks("jobs.test.timeout changed from 5 to 6");
    after_edit("  test:", "  test: [").blocks("no longer parses");
    after_edit("make docs", "make site").lets_go();
    after_edit("run: make test", "run: 'make test' # all").lets_go();

    let aliases = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let huge = format!("a0: &a0 x\n{}jobs:", aliases.collect::<String>());
    after_edit("jobs:", &huge).blocks("past the limit");
}
