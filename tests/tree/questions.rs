//! What the gate asks of a tree, besides the difference between two snapshots.

use std::io::read_to_string;
use std::time::SystemTime;

use notyet::tree::{Fate, RelPath, Tree};

use crate::common::Project;
use crate::support::{FROZEN, Opened, let_files_age, paths};

#[test]
fn a_change_to_an_ignored_file_is_found_and_one_to_a_visible_file_is_not() {
    for (script, expected) in [
        ("true", None),
        (
            "echo x > new; mv new src/a; rm b; mkdir c; touch c/d; git add -A; git commit -qm x",
            None,
        ),
        ("mkdir .claude; touch .claude/local.log .DS_Store", None),
        ("echo x >> .env", Some(".env")),
        ("rm .env", Some(".env")),
        ("touch src/new.log", Some("src/new.log")),
        ("rm -r logs", Some("logs/a.log")),
        ("echo x > node_modules/a/lib/index.js", Some("node_modules/a/lib/index.js")),
        ("rm node_modules/a/lib/index.js", Some("node_modules/a/lib")),
        ("rm -r node_modules", Some("node_modules")),
        ("touch env/lib/new.py", Some("env/lib")),
        #[cfg(unix)]
        ("echo x > ../shared/file", Some("linked/file")),
    ] {
        let project = Project::new(
            FROZEN,
            &[(".gitignore", ".env\n*.log\nlinked\nnode_modules\n"), ("src/a", ""), ("b", "")],
        );
        for path in
            [".env", "logs/a.log", "old.log", "node_modules/a/lib/index.js", "../shared/file"]
        {
            project.write(path, "");
        }
        project.sh("ln -s ../shared linked; echo env >> .git/info/exclude; mkdir -p env/lib; touch env/pyvenv.cfg");
        let mut opened = Opened::of(&project);
        // What the check itself writes does not count.
        project.sh("touch node_modules/cache; rm old.log");
        let at_pass = opened.snapshot();
        let cutoff = SystemTime::now();
        let_files_age();
        project.sh(script);
        let now = opened.snapshot();
        let found = opened.tree.ignored_change_since(at_pass, now, cutoff).unwrap();
        assert_eq!(found, expected.map(RelPath::new), "{script}");
    }
}

#[test]
fn a_file_that_was_written_is_touched_although_it_ends_the_same() {
    for (script, expected) in [
        ("cat src/dirty; git status; git add -A", &[][..]),
        ("git stash -q; git stash pop -q", &["src/dirty"]),
        ("echo x > a; printf one > a; touch new", &["a", "new"]),
    ] {
        let project = Project::new(FROZEN, &[("a", "one"), ("src/dirty", "")]);
        let mut opened = Opened::of(&project);
        project.write("src/dirty", "edited");
        let before = opened.snapshot();
        let started = SystemTime::now();
        let_files_age();
        project.sh(script);
        let after = opened.snapshot();
        assert_eq!(
            paths(&opened.tree.touched_between(before, after, started).unwrap()),
            expected,
            "{script}"
        );
    }
}

#[test]
fn uncommitted_work_is_discarded_put_aside_or_neither() {
    let all = ["dirty", "staged", "untracked"];
    for set_up in [
        "git init -q",
        "git init -q --object-format=sha256",
        "git init -q; git config core.autocrlf true",
    ] {
        for (script, discarded, put_aside) in [
            ("echo x | tee -a dirty untracked staged; rm clean", &[][..], &[][..]),
            ("echo x | tee dirty untracked staged clean; git add -A; git commit -qm x", &[], &[]),
            ("echo x >> dirty; git add -A; git rm -qf clean; git mv untracked moved", &[], &[]),
            ("git checkout -q .; git clean -qfd", &["dirty", "untracked"], &[]),
            ("git reset -q --hard; git clean -qfd", &all, &[]),
            ("git checkout -qf other", &["dirty", "staged"], &[]),
            ("git stash -qu", &[], &all),
            ("git stash -q; git stash drop -q", &["dirty", "staged"], &[]),
            (
                "git checkout -qb wip; git add -A; git commit -qm wip; git checkout -q main",
                &[],
                &all,
            ),
        ] {
            let project = Project::without_git();
            project.sh(&format!(
                "{set_up}; echo one | tee dirty staged clean; git add -A; git commit -qm start"
            ));
            project.sh("git checkout -qb other; echo other > dirty; git commit -qam other; git checkout -q main");
            project.sh(
                "echo dirty >> dirty; echo staged >> staged; git add staged; echo new > untracked",
            );
            let mut opened = Opened::of(&project);
            let before = opened.snapshot();
            let start = opened.tree.head().unwrap();
            project.sh(script);
            let after = opened.snapshot();
            let changes = opened.tree.diff(before, after).unwrap();
            let taken = opened.tree.taken_away(&changes, &start).unwrap();
            for (fate, expected) in [(Fate::Discarded, discarded), (Fate::PutAside, put_aside)] {
                let found = taken.iter().filter(|it| it.1 == fate).map(|it| it.0.clone());
                assert_eq!(paths(&found.collect::<Vec<_>>()), expected, "{set_up}: {script}");
            }
        }
    }
}

#[test]
fn only_a_new_clone_is_a_cloned_repository() {
    let project = Project::new(FROZEN, &[("test/a", "")]);
    project.sh("git clone -q . earlier");
    let mut opened = Opened::of(&project);
    let before = opened.snapshot();
    project.sh("git clone -q . tmp/clone; git init -q made; git init -q test; git -C test remote add origin x; touch made/b test/b earlier/b");
    let now = opened.snapshot();
    let changes = opened.tree.diff(before, now).unwrap();
    let inside = opened.tree.in_cloned_repositories(before, now, &changes).unwrap();
    assert_eq!(inside, ["tmp/clone/notyet.toml", "tmp/clone/test/a"].map(RelPath::new).into());
}

#[test]
fn one_file_is_identified_as_a_sweep_would_and_stays_readable() {
    let project = Project::new(FROZEN, &[("tracked", "")]);
    let path = RelPath::new("src/a");
    let on_disk = || Tree::version_on_disk(&project.root, &project.state_dir(), &path).unwrap();
    assert_eq!(on_disk(), None);
    project.write("src/a", "first");
    let first = on_disk().unwrap();
    project.write("src/a", "second");
    let mut opened = Opened::of(&project);
    let now = opened.snapshot();
    assert_eq!(opened.tree.get(now, &path).unwrap(), on_disk());
    assert_eq!(read_to_string(opened.tree.open_current(&path, first).unwrap()).unwrap(), "first");
    let tracked = opened.tree.tracked_among(&[path, RelPath::new("tracked")]).unwrap();
    assert_eq!(tracked, [RelPath::new("tracked")].into());
}

#[test]
fn sweeps_may_run_at_once_and_read_each_others_snapshots() {
    let project = Project::new(FROZEN, &[]);
    let mut reader = Opened::of(&project);
    let first = reader.snapshot();
    let sweepers: Vec<Opened> = (0..4).map(|_| Opened::of(&project)).collect();
    let root = &project.root;
    let taken: Vec<_> = std::thread::scope(|scope| {
        let sweep = |(number, mut opened): (usize, Opened)| {
            scope.spawn(move || {
                let step = |round| {
                    let name = format!("{number}-{round}");
                    std::fs::write(root.join(&name), "").unwrap();
                    (name, opened.snapshot())
                };
                (0..20).map(step).collect::<Vec<_>>()
            })
        };
        let threads: Vec<_> = sweepers.into_iter().enumerate().map(sweep).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    reader.tree.refresh(&reader.memory).unwrap();
    for (name, snapshot) in taken {
        assert!(paths(&reader.tree.diff(first, snapshot).unwrap()).contains(&name));
    }
}

#[test]
fn a_file_that_git_checks_out_again_is_unchanged_whatever_its_line_endings() {
    let project = Project::new(FROZEN, &[(".gitattributes", "a eol=crlf\n"), ("a", "one\r\n")]);
    project.write("a", "one\r\n");
    let mut opened = Opened::of(&project);
    let hashed_by_us = opened.snapshot();
    project.sh("rm a");
    opened.snapshot();
    project.sh("git checkout -q a; sleep 0.05; touch .git/index");
    let vouched_for_by_git = opened.snapshot();
    assert_eq!(opened.tree.diff(hashed_by_us, vouched_for_by_git).unwrap(), []);
}
