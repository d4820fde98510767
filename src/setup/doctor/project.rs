//! The whole examination, and what belongs to no check or host: the policy, git and the state.

use std::path::Path;
use std::time::Duration;

use super::observation::{Observation, problem};
use super::{checks, hooks};
use crate::error::{Error, Result};
use crate::policy::{POLICY_FILE, Policy, read_text};
use crate::state::Project;
use crate::tree::git::Repo;
use crate::{store, text};

pub fn examine(root: &Path) -> Vec<Observation> {
    let policy = load_policy(root);
    let mut seen = match &policy {
        Ok(policy) => checks::examine(root, policy),
        Err(error) => vec![Observation::Problem(error.clone())],
    };
    let policy = policy.ok();
    seen.extend(policy.as_ref().and_then(|policy| git(root, policy)));
    seen.extend(hooks::examine(root, policy.map(|it| it.limits.deadline)));
    seen.push(state().unwrap_or_else(Observation::Problem));
    // What is wrong with the state directory has just been said.
    seen.extend(last_fired(root).ok());
    seen
}

fn load_policy(root: &Path) -> Result<Policy> {
    let text = read_text(&root.join(POLICY_FILE))?.ok_or_else(|| {
        Error::new(format!("there is no {POLICY_FILE}, so nothing is checked"))
            .fix("run `notyet init`.")
    })?;
    Policy::parse(&text, POLICY_FILE)
}

fn git(root: &Path, policy: &Policy) -> Option<Observation> {
    let is_needed = (policy.checks.iter())
        .any(|check| check.is_guard() || matches!(check.kind, crate::policy::Kind::Clean));
    match Repo::containing(root) {
        None => is_needed.then(|| {
            problem(
                "this is not a git repository, and the guards need one".into(),
                "run `git init` and commit.",
            )
        }),
        Some(repo) => (repo.run(["rev-parse", "--git-dir"]).err())
            .map(|error| problem(error.cause, "make `git status` work here.")),
    }
}

fn state() -> Result<Observation> {
    let dir = store::state_dir()?;
    // The hook creates what is missing, so the nearest part that exists decides.
    let existing = dir.ancestors().find(|it| it.symlink_metadata().is_ok());
    tempfile::NamedTempFile::new_in(existing.unwrap_or(&dir))
        .map_err(|error| store::unwritable(&dir, &error.kind().into()))?;
    Ok(Observation::Fine(format!("state can be written to {}", dir.display())))
}

fn last_fired(root: &Path) -> Result<Observation> {
    Ok(match Project::at(root)?.last_fired()? {
        Some((at, host)) => {
            let age = Duration::from_secs(store::now().saturating_sub(at).max(1));
            Observation::Fine(format!(
                "the hook last fired {} ago, for {host}",
                text::duration(age)
            ))
        }
        None => Observation::Note(
            "no host has fired the hook here yet. Start your agent in this folder, trust it when \
             asked, send a prompt, and run this again"
                .into(),
        ),
    })
}
