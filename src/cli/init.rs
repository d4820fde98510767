//! `notyet init`.

use super::caller::Caller;
use super::{Exit, say};
use crate::error::Result;
use crate::host::{Host, settings};
use crate::policy::POLICY_FILE;
use crate::setup::init::{self, Audience, Plan};
use crate::setup::{Action, EXAMPLE, Step, Template, doctor};
use crate::text;
use crate::tree::git::Repo;

#[derive(clap::Args)]
pub struct Args {
    /// A host to register with; may be repeated [default: claude, or with --remove, all]
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',')]
    hosts: Vec<Host>,
    /// For you alone in this checkout, with nothing to commit
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Register in your own settings, for every project that has a notyet.toml
    #[arg(long)]
    user: bool,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the hooks out again; notyet.toml is kept
    #[arg(long)]
    remove: bool,
}

impl Args {
    fn audience(&self) -> Audience {
        if self.user {
            Audience::User
        } else if self.local {
            Audience::Local
        } else {
            Audience::Team
        }
    }

    fn includes(&self, host: Host) -> bool {
        self.hosts.contains(&host) || self.hosts.is_empty() && (self.remove || host == Host::CLAUDE)
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let cwd = Caller::detect()?.cwd;
    let hosts: Vec<Template> = Template::all().filter(|it| args.includes(it.host)).collect();
    let make_plan = if args.remove { Plan::to_remove } else { Plan::to_install };
    let plan = make_plan(init::project_root(&cwd), args.audience(), &hosts)?;

    if plan.root != cwd && !args.user {
        say(format_args!("In {}:", plan.root.display()));
    }
    for step in &plan.steps {
        if !args.dry_run {
            plan.apply(step)?;
        }
        say(format_args!("{} {} ({})", verb(step, args), plan.name_of(&step.path), step.remark));
    }
    if args.remove {
        say_what_is_left(&plan, &hosts, args);
        return Ok(Exit::Passed);
    }
    if args.dry_run {
        show_new_policy(&plan);
    } else {
        say_whom_to_trust(&plan, &hosts);
    }
    if !args.user {
        say_what_the_policy_lacks(&plan);
    }
    let is_ready = args.user || plan.policy.is_some();
    if is_ready && !args.dry_run {
        say_what_is_next(&plan)?;
    }
    Ok(Exit::passed_if(is_ready))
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

fn say_what_is_left(plan: &Plan, hosts: &[Template], args: &Args) {
    if plan.steps.iter().all(|step| matches!(step.action, Action::Keep)) {
        say("No hooks of notyet's were removed.");
    }
    if args.dry_run {
        return;
    }
    let mut left: Vec<String> = (hosts.iter())
        .flat_map(|it| settings::files_that_register(it.host, &plan.root))
        .map(|file| plan.name_of(&file))
        .collect();
    left.sort();
    left.dedup();
    if !left.is_empty() {
        say(format_args!(
            "notyet is still registered in {}. Give --remove the flags that added it; where it is \
             part of a command of your own, take it out by hand.",
            text::list(left, 8)
        ));
    }
}

/// Settings are left out: they may hold the user's secrets.
fn show_new_policy(plan: &Plan) {
    for step in plan.steps.iter().filter(|step| step.path.ends_with(POLICY_FILE)) {
        if let Action::Create(text) = &step.action {
            say(format_args!("\n{}", text.trim_end()));
        }
    }
}

fn say_whom_to_trust(plan: &Plan, hosts: &[Template]) {
    say("");
    for template in hosts {
        let advice = match plan.audience {
            Audience::User => template.setup.trust_for_user,
            Audience::Team | Audience::Local => template.setup.trust,
        };
        say(format_args!("{}: {advice}", template.dialect.title));
    }
}

fn say_what_the_policy_lacks(plan: &Plan) {
    if !plan.left_out.is_empty() {
        say("\nYour CI also runs these, which are not checks here:");
        plan.left_out.iter().for_each(|line| say(format_args!("  {line}")));
    }
    let Some(policy) = &plan.policy else {
        return say(format_args!(
            "\nNo known stack was found, so nothing is checked until you write {POLICY_FILE}. \
             For example:\n\n{EXAMPLE}\n\nNext: write it, and run `notyet check`."
        ));
    };
    if !plan.addresses.is_empty() {
        let names = Vec::from_iter(plan.addresses.iter().cloned()).join(", ");
        say(format_args!(
            "\nWarning: CI starts services for its tests, and sets {names}. Without that, tests may fail \
             or skip themselves.\nFix: start the services, and give their addresses in the check's `env`."
        ));
    }
    for error in doctor::missing_programs(&plan.root, policy) {
        say(format_args!("\nWarning: {error}"));
    }
    if Repo::containing(&plan.root).is_none() {
        say("\nWarning: this is not a git repository, and guards need one.");
    }
}

fn say_what_is_next(plan: &Plan) -> Result<()> {
    let not_hidden = plan.not_hidden()?;
    if !not_hidden.is_empty() {
        let files = text::list(not_hidden, 8);
        say(format_args!("\nWarning: a `!` line in a .gitignore makes git list {files}."));
    }
    let trial = "run `notyet check` to try the checks and `notyet doctor` to try the hooks";
    say(match plan.audience {
        Audience::Team => format!("\nNext: {trial}, then commit these files."),
        Audience::Local => format!("\nNext: {trial}. There is nothing to commit."),
        Audience::User => format!(
            "\nEvery project with a {POLICY_FILE} is now gated. In one that has none, run `notyet init --local`."
        ),
    });
    Ok(())
}
