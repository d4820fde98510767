//! `notyet check`.

use std::io::Write;

use super::caller::{Caller, live_progress};
use super::{Exit, say, say_verbatim};
use crate::error::{Context, ErrorKind, Result};
use crate::gate::{self, CheckRequest, Inspection, locate};
use crate::model::Notice;
use crate::report::{github, json, terminal};
use crate::state::Project;
use crate::tree::git::Repo;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these checks
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Compare with the merge base of REF, and take the policy and acceptances from there
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Add the checks of this goal: a name, or an ad hoc goal's words in quotes
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    goal: Option<String>,
    /// With `warn`, guards do not fail the run, and the work tree's policy is used
    #[arg(long, default_value = "block")]
    guards: Guards,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Guards {
    Block,
    Warn,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

pub fn run(args: &Args) -> Result<Exit> {
    let caller = Caller::detect()?;
    let guards_warn = args.guards == Guards::Warn;
    // A branch may have deleted its policy, or put a weaker one nearer.
    let base = args.base.as_deref().zip(Repo::containing(&caller.cwd)).filter(|_| !guards_warn);
    let base = base.map(|(reference, repo)| repo.merge_base(reference)).transpose()?;
    let root = match base
        .map(|commit| locate::root_in_commit(&caller.cwd, &commit))
        .transpose()?
        .flatten()
    {
        Some(root) => root,
        None => caller.root()?,
    };
    let request = CheckRequest {
        names: &args.names,
        base: args.base.as_deref(),
        goal: args.goal.as_deref(),
        guards_warn,
        shell: caller.shell(),
        progress: &live_progress(),
    };
    let inspection = match Project::at(&root).and_then(|project| gate::check(&project, &request)) {
        // An agent's sandbox, or a CI job, may have nowhere lasting to write.
        Err(error) if error.kind == ErrorKind::Unwritable => {
            let scratch = tempfile::tempdir().map_err(|_| error.clone())?;
            let mut inspection =
                gate::check(&Project::with_state_in(&root, scratch.path()), &request)?;
            inspection.notices.push(Notice::NothingRecorded(error.cause));
            inspection
        }
        other => other?,
    };
    match args.format {
        Format::Text => say(terminal::inspection(&inspection)),
        Format::Json => {
            say(format_args!("{:#}", json::inspection(&inspection)));
        }
        Format::Github => {
            say_verbatim(github::annotations(
                &inspection,
                &Repo::containing(&root).map(|repo| repo.prefix).unwrap_or_default(),
            ));
            add_job_summary(&inspection)?;
        }
    }
    Ok(Exit::passed_if(inspection.is_green()))
}

fn add_job_summary(inspection: &Inspection) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let file = std::fs::File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(github::summary(inspection).as_bytes()))
        .on_path("write", path.as_ref())
}
