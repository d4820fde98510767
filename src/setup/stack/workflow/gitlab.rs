//! GitLab CI: the jobs of `.gitlab-ci.yml`.

use super::job::{Ci, Job};
use crate::setup::stack::command::Command;
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::shell;

const FILE: &str = ".gitlab-ci.yml";

pub fn read(root: Folder, ci: &mut Ci) {
    let pipeline = root.document(FILE);
    ci.has_unread_parts |= pipeline.get("include").is_some();
    for (name, own) in folder::entries(&pipeline).filter(|(name, _)| !name.starts_with('.')) {
        let bases = folder::strings(&own["extends"]);
        let setting = |key: &str| {
            let inherited = bases.iter().rev().map(|base| &pipeline[base]);
            std::iter::once(own)
                .chain(inherited)
                .find_map(|it| it.get(key))
                .cloned()
                .unwrap_or_default()
        };
        if setting("script").is_null()
            || setting("allow_failure") == true
            || setting("when") == "manual"
        {
            continue;
        }
        let mut caller = Command::default();
        for table in [&pipeline["variables"], &setting("variables")] {
            let known = folder::entries(table)
                .filter_map(|(name, value)| Some((name.clone(), folder::scalar(value)?)));
            caller.variables.extend(known.filter(|(_, value)| !value.contains('$')));
        }
        let parts = [setting("before_script"), setting("script")];
        let lines: Vec<String> =
            parts.iter().flat_map(folder::items).flat_map(folder::strings).collect();
        let mut job = Job::new("", name);
        job.file = FILE.into();
        job.has_services = !setting("services").is_null();
        job.add(shell::commands(&lines.join("\n"), &caller));
        ci.jobs.push(job);
    }
}
