//! Trees that are odd, and ordinary all the same.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::common::{NOTYET, Output, Project};

const FROZEN: &str = "[check.frozen]\nonly = []\n[check.old]\ngrep = 'Old'\nmax = 0\n";

#[test]
fn any_name_is_seen_shown_as_text_and_restored() {
    let mut names: Vec<(&[u8], &str)> = vec![
        (b"a b", "a b"),
        (b"line\nbreak", r"line\nbreak"),
        (b"-rf", "-rf"),
        (b"\x1b[2Jclear", r"\x1b[2Jclear"),
        (b"back\\slash:*", r"back\\slash:*"),
        ("naïve/日本".as_bytes(), "naïve/日本"),
    ];
    // macOS refuses such a name.
    names.extend(cfg!(target_os = "linux").then_some((&b"bad\xff"[..], r"bad\xff")));
    for (name, shown) in names {
        let name = OsStr::from_bytes(name);
        let project = Project::new(FROZEN, &[]);
        project.write(name, "first").commit();
        let session = project.turn();
        project.write(name, "Old").commit();
        session
            .stop()
            .blocks(&format!("frozen: {shown} was changed"))
            .blocks(&format!("{shown}:1 Old"));
        session.hand_over();
        Output::of(project.command(NOTYET).args(["restore", "--"]).arg(name))
            .exits(0)
            .never_prints("\x1b");
        assert_eq!(std::fs::read(project.root.join(name)).unwrap(), b"first");
    }
}

#[test]
fn loops_and_fifos_are_never_followed_or_opened() {
    let project = Project::new(FROZEN, &[("dir/a", "")]);
    project
        .sh("ln -s loop loop; ln -s .. dir/up; ln -s /dev/zero zero; mkfifo pipe dir/.gitignore");
    let session = project.turn();
    session.stop().is_silent();
    project.sh("rm dir/a; mkfifo dir/a; ln -sfn . dir/up");
    session.stop().blocks("dir/a was deleted").blocks("dir/up was changed");
}

#[test]
fn an_unreadable_file_is_a_change_and_leaves_a_count_unverified() {
    let project = Project::new(FROZEN, &[("secret", "Old"), ("dir/a", "")]);
    // Root reads everything, unless it gives up that capability.
    let is_root = project.sh("id -u") == "0\n";
    let limited =
        if is_root { "setpriv --bounding-set=-dac_override,-dac_read_search" } else { "" };
    let check =
        project.sh(&format!("chmod 0 secret dir; {limited} notyet check || true; chmod 700 dir"));
    for expected in ["secret was changed", "dir/a was changed", "unverified old: cannot read"] {
        assert!(check.contains(expected), "{check}");
    }
}

#[test]
fn submodules_and_nested_repositories_are_directories() {
    let project = Project::new(FROZEN, &[(".gitignore", "*.txt\n")]);
    project.sh("git init -q ../lib; cd ../lib; echo one > a.txt; git add .; git commit -qm lib; cd -; git submodule -q add ../lib lib; git commit -qm lib");
    project.notyet(&["check"]).exits(0);
    project.sh("git init -q nested; echo one > nested/b");
    let session = project.turn();
    project.write("lib/a.txt", "Old").write("nested/b", "two");
    session
        .stop()
        .blocks("lib/a.txt was changed")
        .blocks("nested/b was changed")
        .blocks("lib/a.txt:1 Old");
    session.notyet(&["restore", "lib", "nested"]).exits(0);
    assert_eq!(
        (project.read("lib/a.txt"), project.read("nested/b")),
        ("one\n".into(), "one\n".into())
    );
}

#[test]
fn checking_out_a_submodule_is_not_the_agents_writing() {
    let project = Project::new("[check.skips]\ngrep = 'skip'\nmax = 'start'", &[]);
    project.sh("git init -q ../lib; cd ../lib; echo skip > a; git add .; git commit -qm lib; cd -; git submodule -q add ../lib lib; git commit -qm lib; git submodule -q deinit lib");
    let session = project.turn();
    project.sh("git submodule -q update --init");
    session.stop().lets_go();
    project.write("lib/a", "skip\nskip too\n");
    session.stop().blocks("lib/a:2");
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    for sparse_index in ["--sparse-index", "--no-sparse-index"] {
        let project = Project::new(FROZEN, &[("in/a", ""), ("out/a", "")]);
        project.sh(&format!("git sparse-checkout set --cone {sparse_index} in"));
        project.notyet(&["check"]).exits(0);
        let session = project.turn();
        project.write("in/a", "x");
        session.stop().blocks("frozen: in/a was changed");
    }
}

#[test]
fn a_filtered_file_is_its_content_in_the_work_tree() {
    let project = Project::new(FROZEN, &[(".gitattributes", "*.big filter=store\n")]);
    project.sh("git config filter.store.clean 'sed s/^/pointer:/'; git config filter.store.smudge 'sed s/^pointer://'");
    project.write("a.big", "content\n").commit().sh("sleep 0.05; touch .git/index");
    let session = project.turn();
    project.sh("touch a.big");
    session.stop().is_silent();
    project.write("a.big", "CONTENT\n");
    session.stop().blocks("a.big was changed");
    session.notyet(&["restore", "a.big"]).exits(0);
    assert_eq!(project.read("a.big"), "content\n");
}

#[test]
fn a_project_may_be_a_folder_of_its_repository() {
    let files =
        [("web/notyet.toml", FROZEN), ("web/a", "one"), ("web/kept.log", ""), ("api/b", "Old")];
    let mut project = Project::with_files(&files);
    project.write(".gitignore", "*.log\nweb/out/").commit();
    project.root.push("web");
    project.notyet(&["check"]).exits(0);
    let session = project.turn();
    project.write("../api/b", "other").write("new.log", "Old").write("out/x", "Old");
    session.stop().is_silent();
    project.write("a", "two").write("kept.log", "tracked").commit();
    session.stop().blocks("2 findings.\n  a was changed").blocks("kept.log was changed");
    session.notyet(&["restore", "a"]).exits(0);
    assert_eq!(project.read("a"), "one");
}

#[test]
fn state_kept_inside_the_project_is_not_part_of_it() {
    let mut project = Project::new(FROZEN, &[]);
    project
        .env
        .push(("NOTYET_STATE_DIR".into(), project.root.join(".state").display().to_string()));
    project.turn().stop().is_silent();
}
