//! The README's path through a project that is already red, with its real runner.

use crate::common::{self, Project};
use crate::written::checks_in;

/// A project in which `source` has one bug. A test or a finding shows it.
pub struct RedProject<'a> {
    pub files: &'a [(&'a str, &'a str)],
    /// The checks that `init` must write.
    pub commands: &'a [&'a str],
    pub source: &'a str,
    /// Part of the name of what fails from the start.
    pub old_failure: &'a str,
    /// The text to replace, and its replacement, that mend that.
    pub repair: [&'a str; 2],
    /// The same, to break something else.
    pub damage: [&'a str; 2],
    pub new_failure: &'a str,
}

/// A repository whose `node_modules`, if it has a package.json, holds the real tools.
pub fn installed(files: &[(&str, &str)]) -> Project {
    let mut project = Project::with_files(files);
    project.env.extend(common::toolchain());
    // A cold cache would compile Go's standard library in each test.
    let cache = common::runners().join("go-cache");
    project.env.push(("GOCACHE".into(), cache.display().to_string()));
    if project.root.join("package.json").exists() {
        let modules = common::runners().join("node/node_modules");
        project.link("node_modules", &modules);
    }
    project
}

impl RedProject<'_> {
    pub fn goes_from_red_to_green(&self) {
        self.goes_from_red_to_green_in(&installed(self.files));
    }

    pub fn goes_from_red_to_green_in(&self, project: &Project) {
        project.notyet(&["init"]).exits(0).never_prints("Warning");
        assert_eq!(checks_in(project), self.commands);
        project.commit();
        project.notyet(&["check"]).exits(1).prints(self.old_failure);
        assert_eq!(project.sh("git status --porcelain"), "", "a check wrote to the project");
        project.notyet(&["accept", "--save"]).exits(0);
        project.commit();
        project.notyet(&["check"]).exits(0);

        let [sound, broken] = self.damage;
        let turn = project.turn();
        project.edit(self.source, sound, broken);
        turn.stop().blocks(self.new_failure);
        project.edit(self.source, broken, sound);
        project.edit(self.source, self.repair[0], self.repair[1]);
        turn.stop().passes();

        project.sh("git rm -q notyet.accepted.toml");
        project.commit();
        project.notyet(&["check"]).exits(0);
    }
}
