//! A threshold that `coverage report` checks after Python's tests have run.

use super::call::Call;
use super::folder::Folder;
use super::pattern;
use super::workflow::Job;

const SETTINGS: [&str; 4] = ["pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini"];
const CHOOSING_FILES: &str = "'?--(source|omit|include|rcfile)[= ]<word>|--branch";

/// `run`, measured and then held to the threshold, if this one run of the job must reach it.
pub fn with_threshold(run: &str, call: &Call, job: &Job, folder: Folder) -> Option<String> {
    let lines = job.lines();
    let report = pattern::capture(r"\bcoverage report(.*)", &lines)?;
    let measuring = pattern::capture_all(r"(\bcoverage run| --cov\b).*", &lines);
    let limit = pattern::capture(r" --fail-under[= ]([1-9][\d.]*)", report);
    let has_limit =
        limit.is_some() || SETTINGS.iter().any(|it| folder.mentions(it, "^fail_under *= *[1-9]"));
    if !has_limit || measuring.len() != 1 || lines.contains("coverage combine") {
        return None;
    }
    let options = |line: &str| {
        let found = pattern::find_words(&[CHOOSING_FILES.into()], line);
        found.iter().map(|it| format!(" {it}")).collect::<String>()
    };
    let typed = &call.command.line;
    if let Some(sources) = pattern::capture(r"( --cov(=\S+)?)( |$)", typed) {
        let limit = limit.filter(|_| !run.contains("--cov"))?;
        return Some(format!("{run}{sources} --cov-fail-under={limit}"));
    }
    let own = pattern::capture(r"\bcoverage run(.*?)( -m |\.py|$)", typed)?;
    let start = pattern::regex(r"((?:PATH=\S+ |(?:uv|poetry|pdm|pipenv) run .*?)?\bpython3?) ")
        .captures(run)?;
    let limit = limit.map(|it| format!(" --fail-under={it}")).unwrap_or_default();
    let coverage = format!("{} -m coverage", &start[1]);
    let measured = run.replacen(&start[1], &format!("{coverage} run{}", options(own)), 1);
    Some(format!("{measured} && {coverage} report{}{limit}", options(report)))
}

pub fn is_held(run: &str) -> bool {
    pattern::is_match("coverage report|--cov-fail-under", run)
}
