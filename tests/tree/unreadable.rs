//! What could not be read is never taken for absent.

use crate::common::{Output, Project};
use crate::support::{FROZEN, count_git, unprivileged};

const POLICY: &str = "[check.tests]\nrun = 'grep -q good app'\n[check.skips]\ngrep = 'skip'\npaths = ['test/']\nmax = 'start'\n";

/// A clone, on a branch that has run `script`.
fn partial_clone(filter: &str, script: &str) -> Project {
    let tests: Vec<String> = (0..30).map(|number| format!("test/{number}")).collect();
    let mut files: Vec<(&str, &str)> = tests.iter().map(|name| (&name[..], &name[..])).collect();
    files.push(("app", "good"));
    let mut project = Project::new(POLICY, &files);
    project.sh(&format!("git config uploadpack.allowFilter true; git checkout -qb topic; {script}; git commit -qam topic"));
    project.sh(&format!("git clone -q --filter={filter} \"file://$PWD\" ../clone"));
    project.root = project.scratch.join("clone");
    project
}

fn check_branch(project: &Project) -> Output {
    project.notyet(&["check", "--base", "origin/main"])
}

const GAMED: &str = "printf '[check.tests]\\nrun = \"true\"' > notyet.toml; echo bad > app";

#[test]
fn a_branch_cannot_replace_its_gate_in_a_partial_clone() {
    for filter in ["blob:none", "tree:0"] {
        check_branch(&partial_clone(filter, GAMED)).exits(1).prints("grep -q good app");
    }
}

#[test]
fn a_partial_clone_that_cannot_fetch_is_an_error() {
    let project = partial_clone("blob:none", GAMED);
    project.sh("mv '../my project' ../gone");
    check_branch(&project).exits(2).prints("git failed");
}

#[test]
fn a_guard_reads_a_partial_clones_earlier_contents_in_one_fetch() {
    let project = partial_clone("blob:none", "for f in test/*; do echo skip >> $f; done");
    let packs = || project.sh("ls .git/objects/pack/*.pack").lines().count();
    let before = packs();
    count_git(&project);
    check_branch(&project).exits(1).prints("test/0:1 adds");
    assert_eq!(packs(), before + 1);
    assert!(project.runs() < 30, "git was started {} times", project.runs());
}

#[test]
fn a_lost_object_is_not_an_absent_file() {
    for (file, said) in [("notyet.toml", "git failed"), ("test/a", "unverified")] {
        let project = Project::new(POLICY, &[("app", "good"), ("test/a", "one")]);
        project
            .sh(&format!("git checkout -qb topic; echo '# skip' >> {file}; git commit -qam topic"));
        project.sh(&format!("rm -f .git/objects/$(git rev-parse main:{file} | sed 's|^..|&/|')"));
        let check = project.notyet(&["check", "--base", "main"]);
        assert_ne!(check.code, Some(0), "{check:?}");
        check.prints(said);
    }
}

fn check_after(project: &Project, script: &str) -> String {
    let limited = unprivileged(project);
    project.sh(&format!("{script}; {limited} notyet check || true; chmod -R u+rwx ."))
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes")]
fn a_closed_folder_leaves_its_files_unverified() {
    let policy = "[check.old]\ngrep = 'Old'\npaths = ['*.py', 'new/']\nmax = 0\n";
    for script in [
        "chmod 0 src",
        "chmod 400 src",
        "chmod 400 src/deep",
        "mkdir new; echo Old > new/b.py; chmod 0 new; rm -r src",
    ] {
        let project = Project::new(policy, &[("a.py", ""), ("src/deep/b.py", "")]);
        let check = check_after(&project, script);
        assert!(check.contains("unverified old: cannot read"), "{script}\n{check}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes")]
fn an_unreadable_file_leaves_a_guard_unverified_and_hides_no_other_finding() {
    let project = Project::new(POLICY, &[("app", "good"), ("test/a", ""), ("test/b", "")]);
    let check = check_after(&project, "echo skip > test/a; chmod 0 test/a");
    assert!(check.contains("unverified skips: cannot read"), "{check}");
    let check = check_after(&project, "echo skip > test/b; chmod 0 test/a");
    assert!(check.contains("test/b:1 adds"), "{check}");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes")]
fn an_unreadable_file_hides_no_counted_line_in_another() {
    let project = Project::new("[check.old]\ngrep = '^Old'\nmax = 0", &[("a", ""), ("b", "Old")]);
    let check = check_after(&project, "chmod 0 a");
    assert!(check.contains("b:1 Old"), "{check}");
    project.write("b", "").notyet(&["check"]).exits(0);
}

#[test]
fn a_count_over_many_files_is_exact() {
    let project = Project::new("[check.old]\ngrep = '^Old'\nmax = 0", &[]);
    for number in 0..2100 {
        project.write(format!("{}/{number}", number % 7), "Old\n".repeat(number % 3));
    }
    project.write("large", "new\n".repeat(400_000) + "Old");
    project.notyet(&["check"]).exits(1).prints("2101 lines match");
}

#[test]
fn a_damaged_index_hides_no_file_that_it_tracked() {
    let project = Project::new(FROZEN, &[("kept.log", "")]);
    project.write(".gitignore", "*.log").commit();
    let session = project.turn();
    project.sh("echo garbage > .git/index; echo more >> kept.log");
    session.stop().blocks("kept.log was changed");
}

#[test]
fn lost_ignore_rules_do_not_reveal_what_they_hid() {
    let project = Project::new(FROZEN, &[(".gitignore", ".env\n")]);
    project.write(".env", "TOKEN=1");
    crate::support::let_files_age();
    let session = project.turn();
    project.sh("rm ../home/.local/state/notyet/checkouts/*/contents/*; touch new");
    session.stop().prints("new was created").never_prints(".env");
}
