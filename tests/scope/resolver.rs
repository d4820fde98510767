//! A project whose checks are resolved by the library, with one cache throughout.

use notyet::check::scope;
use notyet::policy::{Check, Policy};
use notyet::tree::{Memory, NewRules, Snapshot, Tree};

use crate::common::Project;

pub struct Resolver {
    pub project: Project,
    tree: Tree,
    memory: Memory,
    start: Snapshot,
}

impl Resolver {
    pub fn new(policy: &str, files: &[(&str, &str)]) -> Self {
        let project = Project::new(policy, files);
        let mut memory = Memory::default();
        let mut tree = Tree::open(&project.root, &project.scratch.join("state"), &memory).unwrap();
        let start = tree.snapshot(&mut memory, NewRules::Apply).unwrap();
        Self { project, tree, memory, start }
    }

    /// With the cache in the scratch folder of that name.
    pub fn checks(&mut self, cache: &str) -> Vec<Check> {
        let policy = Policy::parse(&self.project.read("notyet.toml"), "notyet.toml").unwrap();
        let now = self.tree.snapshot(&mut self.memory, NewRules::Apply).unwrap();
        let changes = self.tree.diff(self.start, now).unwrap();
        let cache = self.project.scratch.join(cache);
        scope::resolve(&policy.checks, &self.tree, now, &changes, &cache).unwrap()
    }

    /// The names of the checks that cover `path`.
    pub fn covering(&mut self, path: &str) -> String {
        let checks = self.checks("state").into_iter().filter(|it| it.covers(path.as_bytes()));
        checks.map(|check| check.name).collect::<Vec<_>>().join(" ")
    }

    /// The names of the checks that an edit of `path` puts in play.
    pub fn affected_by(&mut self, path: &str) -> String {
        let old = std::fs::read_to_string(self.project.root.join(path)).unwrap_or_default();
        self.project.write(path, old + "\n");
        self.covering(path)
    }
}
