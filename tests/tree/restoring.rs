//! `restore` does all of a request or none of it, and loses nothing.

use crate::common::Project;
use crate::support::{FROZEN, count_git, let_files_age, unprivileged};

const LARGE: usize = 9 << 20;

/// Every file's name, type and mode.
fn listing(project: &Project) -> String {
    project.sh("find . -name .git -prune -o ! -type d -exec ls -ldn {} + | awk '{print $1, $5, $9, $11}' | sort -k3")
}

#[test]
fn a_file_that_was_only_ignored_is_never_deleted() {
    for reveal in [
        "echo '*.tmp' > .gitignore",
        "rm .gitignore",
        "git add -f .env local",
        "echo '!.env' >> .gitignore; echo B=2 > new; mv new .env",
    ] {
        let project = Project::new(FROZEN, &[(".gitignore", ".env\nlocal/\n")]);
        project.write(".env", "A=1").write("local/deep/notes", "mine");
        let session = project.turn();
        project.write("created", "").sh(reveal);
        session.stop();
        session.notyet(&["restore", "."]).exits(0).prints("Kept .env").prints("Removed created");
        assert!(project.root.join(".env").exists(), "{reveal}");
        assert_eq!(project.read("local/deep/notes"), "mine");
        assert_eq!(project.read(".gitignore"), ".env\nlocal/\n");
    }
}

#[test]
fn an_ignored_file_that_the_agent_made_is_removed() {
    let project = Project::new("[check.setup]\nprotect = '.npmrc'", &[(".gitignore", ".npmrc\n")]);
    let session = project.turn();
    project.write(".npmrc", "x");
    session.stop().blocks(".npmrc was created");
    session.notyet(&["restore", "."]).exits(0).prints("Removed .npmrc");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes")]
fn a_large_file_that_was_moved_comes_back() {
    let project = Project::new(FROZEN, &[]);
    project.write("data.bin", vec![7; LARGE]).sh("chmod 600 data.bin");
    let before = listing(&project);
    let session = project.turn();
    project.sh("mkdir old; mv data.bin old/");
    session.stop();
    session.notyet(&["restore", "."]).exits(0);
    assert_eq!(listing(&project), before);
    assert!(std::fs::read(project.root.join("data.bin")).unwrap() == vec![7; LARGE]);
}

#[test]
fn nothing_is_restored_if_any_content_is_missing() {
    let project = Project::new(FROZEN, &[("a", "one")]);
    project.write("data.bin", vec![7; LARGE]);
    let session = project.turn();
    project.write("a", "other").sh("mv data.bin moved.bin; echo more >> moved.bin");
    session.stop();
    let before = listing(&project);
    session.notyet(&["restore", "."]).exits(2).prints("nothing was restored").prints("data.bin");
    assert_eq!(listing(&project), before);
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes")]
fn a_step_that_fails_takes_back_those_before_it() {
    let project =
        Project::new(FROZEN, &[("a", "one"), ("closed/b", "one"), ("gone/c", ""), ("z", "one")]);
    let session = project.turn();
    project.sh("echo other | tee a z new; rm -r gone closed/b; chmod 555 closed");
    session.stop();
    let before = listing(&project);
    let said = project.sh(&format!("! {} notyet restore . 2>&1", unprivileged(&project)));
    assert!(said.contains("nothing was restored"), "{said}");
    assert_eq!(listing(&project), before);
    assert!(!project.root.join("gone").exists());
    project.sh("chmod 755 closed");
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix modes and links")]
fn modes_links_and_folders_come_back_as_they_were() {
    let project = Project::new(
        FROZEN,
        &[("tracked", "1"), ("script", "2"), ("dir/a", "3"), ("linked/b", "4")],
    );
    project
        .sh("echo 5 > key; chmod 600 key tracked; chmod 750 script; ln -s key link; echo 6 > file");
    let before = listing(&project);
    let session = project.turn();
    project.sh("rm key script link file; echo x > tracked; chmod 644 tracked; rm -r dir; echo x > dir; mkdir -p file/deep; touch file/deep/x link; mv linked ../outside; ln -s ../outside linked");
    session.stop();
    session.notyet(&["restore", "linked/b"]).exits(2).prints("symlink");
    session.notyet(&["restore", "."]).exits(0);
    assert_eq!(listing(&project), before);
    assert_eq!(project.read("../outside/b"), "4");
}

#[test]
fn many_files_are_restored_by_a_few_processes() {
    for (has_prompt, object_format) in [(true, "sha1"), (false, "sha1"), (false, "sha256")] {
        let project = Project::new(FROZEN, &[(".gitattributes", "*.txt ident eol=crlf\n")]);
        for number in 0..100 {
            project.write(format!("many/{number}.txt"), format!("$Id$\n{number}\n"));
        }
        project.sh(&format!("rm -rf .git; git init -q --object-format={object_format}"));
        project.commit().sh("rm -r many; git checkout -q .");
        let_files_age();
        project.sh("touch .git/index");
        let before = project.sh("cat many/*");
        let session = if has_prompt { project.turn() } else { project.session() };
        project.sh("rm -r many");
        session.stop();
        count_git(&project);
        project.notyet(&["restore", "."]).exits(0);
        assert_eq!(project.sh("cat many/*"), before);
        assert!(project.runs() < 20, "git was started {} times", project.runs());
    }
}

#[test]
fn a_heap_of_untracked_files_is_not_all_copied() {
    let project = Project::new(FROZEN, &[]);
    for number in 0..10_300 {
        project.write(format!("data/{}/{number}", number % 2), number.to_string());
    }
    project.write("src/new", "the person's");
    let session = project.session();
    let at_prompt = session.prompt("Go.").message();
    let saved = project.sh("ls ../home/.local/state/notyet/checkouts/*/contents").lines().count();
    assert!(saved < 10_100, "{saved}");
    project.write("src/new", "the agent's");
    let told = at_prompt + &session.stop().message() + &session.hand_over().message();
    assert!(told.contains("too much uncommitted content in data/"), "{told}");
    session.notyet(&["restore", "src"]).exits(0);
    assert_eq!(project.read("src/new"), "the person's");
}
