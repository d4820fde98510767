//! `notyet init`.

use super::caller::Caller;
use super::{Exit, say};
use crate::error::Result;
use crate::host::Host;
use crate::policy::POLICY_FILE;
use crate::setup::init::{self, Action, Plan, Step};
use crate::setup::{EXAMPLE, HOSTS, doctor};
use crate::tree::git::Repo;

#[derive(clap::Args)]
pub struct Args {
    /// A host to register with; may be repeated [default: claude, or with --remove, all]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',')]
    hosts: Vec<Host>,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the hooks out again; notyet.toml is kept
    #[arg(long)]
    remove: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let cwd = Caller::detect()?.cwd;
    let root = init::project_root(&cwd);
    let is_default = |host: &Host| args.hosts.is_empty() && (args.remove || *host == Host::Claude);
    let hosts: Vec<Host> =
        (HOSTS.into_iter()).filter(|host| args.hosts.contains(host) || is_default(host)).collect();
    let plan = match args.remove {
        true => Plan::to_remove(root, &hosts)?,
        false => Plan::to_install(root, &hosts)?,
    };

    if plan.root != cwd {
        say(format_args!("In {}:", plan.root.display()));
    }
    for step in &plan.steps {
        if !args.dry_run {
            plan.apply(step)?;
        }
        say(format_args!("{} {} ({})", verb(step, args), step.file, step.remark));
    }
    if args.remove {
        if plan.steps.iter().all(|step| matches!(step.action, Action::Keep)) {
            say("No hooks of notyet's were found to remove.");
        }
        return Ok(Exit::Passed);
    }
    if args.dry_run {
        show_new_policy(&plan);
    }
    say_what_is_next(&plan, &hosts, args);
    Ok(Exit::passed_if(plan.policy.is_some()))
}

fn verb(step: &Step, args: &Args) -> &'static str {
    let (done, planned) = match step.action {
        Action::Create(_) => ("Wrote", "Would write"),
        Action::Update(_) if args.remove => ("Took notyet out of", "Would take notyet out of"),
        Action::Update(_) => ("Updated", "Would update"),
        Action::Delete => ("Deleted", "Would delete"),
        Action::Keep => ("Kept", "Would keep"),
    };
    if args.dry_run { planned } else { done }
}

/// Settings are left out: they may hold the user's secrets.
fn show_new_policy(plan: &Plan) {
    for step in &plan.steps {
        if let (POLICY_FILE, Action::Create(text)) = (step.file, &step.action) {
            say(format_args!("\n{}", text.trim_end()));
        }
    }
}

fn say_what_is_next(plan: &Plan, hosts: &[Host], args: &Args) {
    if !args.dry_run {
        say("");
        hosts.iter().for_each(|host| say(init::trust_step(*host)));
    }
    let Some(policy) = &plan.policy else {
        return say(format_args!(
            "\nNo known stack was found, so nothing is checked until you write {POLICY_FILE}. \
             For example:\n\n{EXAMPLE}\n\nNext: write it, and run `notyet check`."
        ));
    };
    for error in doctor::missing_programs(&plan.root, policy) {
        say(format_args!("\nWarning: {error}"));
    }
    if Repo::containing(&plan.root).is_none() {
        say("\nWarning: this is not a git repository, and guards need one.");
    }
    if !args.dry_run {
        say(
            "\nNext: run `notyet check` to try the checks and `notyet doctor` to try the hooks, then commit these files.",
        );
    }
}
