//! The fast snapshot against a naive one: git's own list of files, each read in full.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use notyet::tree::{FileKind, Id, Memory, NewRules, Tree};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::Project;

const PATHS: &[&str] =
    &["a", "b.log", "d", "d/a", "d/b.log", "d/e", "d/e/a", "f/a", "f/keep.log", "d.x"];
const RULE_FILES: &[&str] = &[".gitignore", "d/.gitignore", ".git/info/exclude"];
const RULES: &[&str] =
    &["", "*.log", "*.log\n!keep.log", "d/", "e/\n/a", "*", "*\n!*/\n!a", "f/*\n!f/a"];

#[derive(Clone, Debug)]
enum Step {
    /// Always the same size, and the old mtime where there was one.
    Write(&'static str, u8),
    Remove(&'static str),
    Rename(&'static str, &'static str),
    Link(&'static str),
    MakeExecutable(&'static str),
    Rules(&'static str, &'static str),
    Git(&'static str),
    /// Lets the files grow old enough for their stamps to be trusted.
    Wait,
    Sweep(bool),
}

fn step() -> impl Strategy<Value = Step> {
    let path = || select(PATHS);
    let git = [
        "add -A",
        "add -Af",
        "rm -rq --cached --ignore-unmatch d",
        "update-index --index-version 4",
        "update-index --split-index",
        "add -N .",
    ];
    prop_oneof![
        6 => (path(), b'a'..b'd').prop_map(|(path, byte)| Step::Write(path, byte)),
        1 => path().prop_map(Step::Remove),
        1 => (path(), path()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => path().prop_map(Step::Link),
        1 => path().prop_map(Step::MakeExecutable),
        2 => (select(RULE_FILES), select(RULES)).prop_map(|(file, rules)| Step::Rules(file, rules)),
        2 => select(git.to_vec()).prop_map(Step::Git),
        2 => Just(Step::Wait),
        6 => any::<bool>().prop_map(Step::Sweep),
    ]
}

/// Removes whatever stands at `path` or in the way of it.
fn clear(project: &Project, path: &str) -> std::path::PathBuf {
    let path = project.root.join(path);
    for above in path
        .ancestors()
        .take_while(|dir| *dir != project.root)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        let _ = fs::remove_file(above);
    }
    let _ = fs::remove_dir_all(&path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

fn apply(project: &Project, step: &Step) {
    let at = |path: &str| project.root.join(path);
    match *step {
        Step::Write(path, byte) => match at(path)
            .symlink_metadata()
            .ok()
            .filter(fs::Metadata::is_file)
        {
            Some(old) => {
                fs::write(at(path), [byte; 4]).unwrap();
                fs::File::open(at(path)).unwrap().set_modified(old.modified().unwrap()).unwrap();
            }
            None => fs::write(clear(project, path), [byte; 4]).unwrap(),
        },
        Step::Remove(path) => drop(clear(project, path)),
        Step::Rename(from, to) => drop(fs::rename(at(from), at(to))),
        Step::Link(path) => symlink("nowhere", clear(project, path)).unwrap(),
        Step::MakeExecutable(path) => {
            drop(fs::set_permissions(at(path), fs::Permissions::from_mode(0o755)))
        }
        Step::Rules(file, rules) => fs::write(clear(project, file), rules).unwrap(),
        Step::Git(arguments) => drop(project.sh(&format!("git {arguments} || true"))),
        Step::Wait => std::thread::sleep(std::time::Duration::from_millis(25)),
        Step::Sweep(_) => {}
    }
}

type Files = BTreeMap<String, (FileKind, Id)>;

fn naive(project: &Project) -> Files {
    let read = |name: &str| {
        let path = project.root.join(name);
        let metadata = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
        let file = match metadata.permissions().mode() & 0o100 {
            _ if metadata.is_symlink() => {
                (FileKind::Link, Id::of(fs::read_link(path).ok()?.as_os_str().as_encoded_bytes()))
            }
            0 => (FileKind::Plain, Id::of(&fs::read(path).ok()?)),
            _ => (FileKind::Executable, Id::of(&fs::read(path).ok()?)),
        };
        Some((name.to_owned(), file))
    };
    project
        .sh("git ls-files --cached --others --exclude-standard")
        .lines()
        .filter_map(read)
        .collect()
}

proptest! {
    #![proptest_config(crate::seeded(25))]

    #[test]
    fn a_sweep_sees_what_a_full_read_sees(steps in prop::collection::vec(step(), 10..50)) {
        let project = Project::with_files(&[("a", "aaaa"), ("d/a", "aaaa")]);
        let mut memory = Memory::default();
        let mut tree = Tree::open(&project.root, &project.state_dir(), &memory).unwrap();
        let mut earlier = None;
        for step in steps.iter().chain([&Step::Sweep(true)]) {
            apply(&project, step);
            let Step::Sweep(settles) = *step else { continue };
            let snapshot = tree.snapshot(&mut memory, if settles { NewRules::Apply } else { NewRules::HideNothing }).unwrap();
            let mut all = Files::new();
            tree.for_each_file(snapshot, |path, file| _ = all.insert(path.to_string(), (file.kind, file.id))).unwrap();
            let (mut seen, mut expected) = (all.clone(), naive(&project));
            // Ignore files are always seen, and so is what a rule that is not settled would hide.
            seen.retain(|path, _| !path.ends_with(".gitignore") && (settles || expected.contains_key(path)));
            expected.retain(|path, _| !path.ends_with(".gitignore"));
            prop_assert_eq!(seen, expected);

            if let Some((before, files)) = earlier.replace((snapshot, all.clone())) {
                let mut differing: Vec<&String> = files.keys().chain(all.keys()).filter(|path| files.get(*path) != all.get(*path)).collect();
                differing.sort();
                differing.dedup();
                let changed: Vec<String> = tree.diff(before, snapshot).unwrap().iter().map(|change| change.path.to_string()).collect();
                prop_assert_eq!(changed.iter().collect::<Vec<_>>(), differing);
            }
        }
    }
}
