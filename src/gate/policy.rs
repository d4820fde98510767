//! `notyet policy`: the policy in force, with what its tools supply filled in.

use super::steps::policy_files;
use crate::check::{originals, scope};
use crate::error::Result;
use crate::policy::{Kind, Policy};
use crate::state::{Checkout, Project};
use crate::tree::NewRules;

pub fn policy_in_force(project: &Project, session: Option<&str>) -> Result<Policy> {
    Checkout::with(project, |checkout| {
        let pinned = policy_files::for_command(checkout, session)?;
        let mut policy = checkout.state.policies.policy(&pinned)?;
        let now = checkout.snapshot(NewRules::HideNothing)?;
        policy.checks = scope::resolve_fully(&policy.checks, &checkout.tree, now, &project.dir)?;
        for check in &mut policy.checks {
            let defined_by = originals::defined_by(check, &project.root);
            if let Kind::Run(run) = &mut check.kind {
                run.defined_by = defined_by;
            }
        }
        Ok(policy)
    })
}
