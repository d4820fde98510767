//! Whose commits are whose, and what it costs to know.

use std::collections::BTreeSet;

use notyet::tree::git::{Theirs, Worktrees};

use crate::common::Project;
use crate::support::{FROZEN, Opened, count_git};

#[test]
#[cfg_attr(windows, ignore = "needs Unix scripts on the PATH")]
fn git_is_not_started_while_nothing_moves() {
    for options in ["", "--ref-format=reftable"] {
        let project =
            Project::new("[check.tests]\nprotect = 'test/'", &[("test/a", ""), ("a", "")]);
        project.sh(&format!("rm -rf .git; git init -q {options} || git init -q"));
        project.commit().sh("git worktree add -q ../side");
        let session = project.turn();
        session.stop();
        count_git(&project);
        for text in ["one", "two"] {
            session.prompt("Go on.");
            project.write("a", text);
            session.stop().lets_go();
        }
        assert_eq!(project.runs(), 0, "{options}");
    }
}

#[test]
fn a_commit_is_the_agents_whatever_date_it_is_given() {
    let project = Project::new(FROZEN, &[("a", "")]);
    let session = project.turn();
    project.write("a", "new").sh(
        "export GIT_COMMITTER_DATE=2001-01-01T00:00:00; git commit -qam mine --date=2001-01-01",
    );
    session.stop().blocks("a was changed");
}

#[test]
fn commits_are_found_in_the_worktrees_that_are_asked_for() {
    let project = Project::new(FROZEN, &[]);
    project.sh("git worktree add -q ../older");
    let tree = Opened::of(&project).tree;
    let repo = tree.repo.as_ref().unwrap();
    let commit_in = |dir: &str| {
        let script = format!(
            "cd {dir}; echo $$ >> f; git add f; git commit -qm '{dir}'; git rev-parse HEAD"
        );
        project.sh(&script).trim().to_owned()
    };
    commit_in("../older");
    let then = tree.head().unwrap();
    project.sh("git worktree add -q --detach ../newer");
    let [here, older, newer] = [".", "../older", "../newer"].map(commit_in);
    let now = tree.head().unwrap();
    let found = |whose| BTreeSet::from_iter(repo.commits_since(&then, &now, whose).unwrap());
    assert_eq!(found(Worktrees::All), BTreeSet::from([here.clone(), older, newer.clone()]));
    assert_eq!(found(Worktrees::ThisAndNewer), BTreeSet::from([here, newer]));
    assert!(repo.commits_since(&now, &tree.head().unwrap(), Worktrees::All).unwrap().is_empty());
}

#[test]
fn a_commit_that_is_not_listed_as_ours_is_other_peoples() {
    let project = Project::new(FROZEN, &[("ours", ""), ("theirs", "")]);
    let tree = Opened::of(&project).tree;
    let start = tree.head().unwrap();
    let ours = project.write("ours", "new").commit().sh("git rev-parse HEAD").trim().to_owned();
    project.write("theirs", "new").commit();
    let repo = tree.repo.as_ref().unwrap();
    let theirs = repo.changes_of_others(&start, &tree.head().unwrap(), &[ours].into()).unwrap();
    let theirs: Vec<_> = theirs.iter().map(|(path, what)| (path.to_string(), what)).collect();
    assert!(
        matches!(&theirs[..], [(path, Theirs::Moved { .. })] if path == "theirs"),
        "{theirs:?}"
    );
}

#[test]
#[ignore = "needs .ci/runners"]
fn jujutsu_commits_are_the_agents_and_fetched_ones_are_not() {
    let push = "jj bookmark set main -r @-; jj git push";
    for (script, is_blocked) in [
        ("echo x > test/a; jj commit -m mine".to_owned(), true),
        (format!("echo x > test/a; jj commit -m mine; {push}"), true),
        (format!("echo x > test/a; jj commit -m mine; {push}; jj git fetch"), true),
        ("echo x > test/a; jj describe -m mine; jj new".to_owned(), true),
        ("cd ../theirs; echo x > test/a; git commit -qam theirs; git push -q; cd -; jj git fetch; jj new main".to_owned(), false),
    ] {
        let project = Project::new("[check.tests]\nprotect = 'test/'", &[("test/a", "")]);
        project.sh("git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git clone -q ../origin ../theirs");
        project.sh("jj config set --user user.name Person; jj config set --user user.email person@example.invalid");
        project.sh("jj git init --colocate; jj bookmark track main --remote origin");
        // The working-copy commit, and so its author date, is older than the turn.
        project.sh("echo wip > notes; JJ_TIMESTAMP=2020-01-01T00:00:00Z jj describe -m wip; JJ_TIMESTAMP=2020-01-01T00:00:00Z jj metaedit --update-author-timestamp");
        let session = project.turn();
        project.sh(&script);
        let stop = session.stop();
        assert_eq!(stop.reason().contains("test/a"), is_blocked, "{script}\n{}", stop.stdout);
    }
}
