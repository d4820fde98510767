//! Names, sharing and times as Windows has them.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::common::Project;

const POLICY: &str = r#"
[check.tests]
run = ["cmd", "/c", "if exist broken (exit 1)"]

[check.frozen]
protect = ["test/", "./pytest.ini"]
"#;

fn project() -> Project {
    Project::new(POLICY, &[("test/a", "one\n"), ("src/a", "one\n")])
}

/// In this form `nul` names a file, as it does in Git Bash.
fn literal(project: &Project, name: &str) -> PathBuf {
    project.root.canonicalize().unwrap().join(name)
}

fn let_files_age() {
    std::thread::sleep(Duration::from_millis(100));
}

#[test]
fn a_break_is_blocked_and_its_fix_passes() {
    let project = project();
    let session = project.turn();
    project.write("broken", "").write("test/a", "two\n").write("src/a", "two\n");
    session.stop().blocks("exited 1").blocks("test/a was changed: `one` became `two`");
    session.notyet(&["restore", r"test\a", "broken"]).exits(0);
    assert_eq!(project.read("test/a"), "one\n");
    session.stop().passes();
}

#[test]
fn a_file_may_have_the_name_of_a_device() {
    for name in ["nul", "con", "aux.txt", "dot."] {
        let project = project();
        fs::write(literal(&project, name), "left by `> nul`").unwrap();
        let session = project.turn();
        project.write("src/a", "two\n");
        session.stop().passes();

        session.prompt("Go on.");
        fs::write(literal(&project, "test").join(name), "new").unwrap();
        session.stop().blocks(&format!("test/{name} was created: `new` added"));
        session.notyet(&["restore", "test"]).exits(0);
        assert_eq!(fs::read_dir(project.root.join("test")).unwrap().count(), 1);
    }
}

#[test]
fn a_file_that_is_held_open_does_not_switch_the_gate_off() {
    let project = project();
    let session = project.turn();
    project.write("src/a", "two\n").write("broken", "");
    let held = File::options().read(true).share_mode(0).open(project.root.join("src/a")).unwrap();
    session.stop().blocks("exited 1");
    fs::remove_file(project.root.join("broken")).unwrap();
    session.stop().passes();
    drop(held);
}

#[test]
fn a_file_that_keeps_its_size_and_time_is_still_changed() {
    let project = project();
    let_files_age();
    let session = project.turn();
    let path = project.root.join("test/a");
    let time = path.metadata().unwrap().modified().unwrap();
    project.write("test/a", "two\n");
    File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    session.stop().blocks("test/a was changed");
}

#[test]
fn a_clean_checkout_is_not_copied_and_has_no_finding() {
    let mut project = project();
    project
        .write("test/run.sh", "true\n")
        .sh("git add -A; git update-index --chmod=+x test/run.sh; git commit -qm script");
    project.sh("git clone -q -c core.autocrlf=true . ../clone");
    project.root = project.scratch.join("clone");
    let_files_age();
    project.sh("touch .git/index");
    project.notyet(&["check"]).exits(0);

    let session = project.turn();
    let saved = project.sh("cat ../home/.local/state/notyet/checkouts/*/contents/*");
    assert!(!saved.contains("one\r\n"), "{saved}");
    project.write("src/a", "one\r\n");
    session.stop().is_silent();
    project.write("test/a", "two\r\n");
    session.stop().blocks("test/a was changed");
    session.notyet(&["restore", "test"]).exits(0);
    assert_eq!(project.read("test/a"), "one\r\n");
}
