//! Checks from `.pre-commit-config.yaml`, or from prek's own settings.
//!
//! Many hooks rewrite files, and pre-commit cannot be told not to. So it runs only those that are
//! known to check, and a fixer that we know runs directly, in its checking form.

use std::collections::BTreeSet;

use serde_json::Value;

use super::adoption::Adoption;
use super::call::Call;
use super::candidate::Candidate;
use super::catalogue::{COMMANDS, Spelling};
use super::command::{Command, Variables, line_of, quote};
use super::folder::{self, Folder};
use super::part::Part;
use super::program::{Language, Role};
use super::selection::Selection;
use super::workflow::Job;
use super::{hook_exclusions, launcher, pattern, shell};

const SETTINGS: &str = ".pre-commit-config.yaml";
const PREK_SETTINGS: &str = "prek.toml";
/// Nobody misses a hook of such a name, which only tidies files.
const TIDYING: &str = "(?i)fix|fmt|format|sort|whitespace|line-ending|upgrade|strip|lock|sync|export|update|black|pretty|prettier|tabs|crlf|comma|^auto|toc";
const PYPROJECT: &str = "pyproject.toml";

/// `job` is the one that runs pre-commit in CI; it is empty if there is none.
pub fn add_checks(root: Folder, job: &Job, selection: &mut Selection) {
    let settings = root.document(if root.has(PREK_SETTINGS) { PREK_SETTINGS } else { SETTINGS });
    let runner = runner(root, job);
    let mut found = Vec::new();
    let mut kept = BTreeSet::new();
    let mut skipped = BTreeSet::new();
    let mut unknown = BTreeSet::new();
    let specs =
        folder::items(&settings["repos"]).iter().flat_map(|repo| folder::items(&repo["hooks"]));
    for hook in specs.filter_map(|spec| Hook::read(spec, &settings, root, job)) {
        // In CI a linter's hook may take more files than its own step does.
        let takes_all = !job.commands.is_empty()
            && [&*settings, hook.spec]
                .iter()
                .all(|it| it["files"].is_null() && it["exclude"].is_null());
        let is_run = |part: &Part| match part.name() {
            Some(_) if takes_all && part.role == Role::Lint => {
                selection.parts().any(|it| it.name() == part.name() && it.places() == [""])
            }
            _ if !part.redirected_by.is_empty() => selection.parts().any(|it| it.covers(part)),
            name => name.is_some_and(|name| selection.runs(name)),
        };
        let is_run_already = |it: &Candidate| it.parts.iter().all(is_run);
        if hook.is_plain_checker() && !hook.is_manual && !hook.direct.iter().any(is_run_already) {
            kept.insert(hook.id);
        } else {
            skipped.extend((!hook.is_manual).then_some(hook.id));
            let mut checks = hook.own_checks(&runner, root);
            let exclusions = Vec::from_iter(
                [&*settings, hook.spec].into_iter().filter_map(|it| it["exclude"].as_str()),
            );
            let direct = checks.iter_mut().filter(|it| !it.run.starts_with(&runner));
            direct.for_each(|check| hook_exclusions::apply(&exclusions, check, root));
            let is_lost = checks.is_empty() && !hook.direct.iter().any(is_run_already);
            if is_lost && !pattern::is_match(TIDYING, hook.id) {
                unknown.insert(hook.id.to_owned());
            }
            found.extend(checks.into_iter().filter(|it| !is_run_already(it)));
        }
    }
    let is_enforced = !job.commands.is_empty()
        || settings.get("ci").is_some()
        || ["tox.ini", "noxfile.py", "Makefile"]
            .iter()
            .any(|it| root.mentions(it, r"pre.commit\W+run"));
    selection.unknown_hooks.extend(unknown.into_iter().filter(|_| is_enforced));
    found.retain(|it| is_enforced || it.role() != Role::Format || selection.chosen.is_empty());
    selection.add(found);
    if !kept.is_subset(&skipped) {
        let mut env = Variables::new();
        if !skipped.is_empty() {
            env.insert("SKIP".into(), Vec::from_iter(skipped).join(","));
        }
        selection.hooks = Some(Candidate {
            run: format!("{runner} --files {{files}}"),
            env,
            label: "pre-commit".into(),
            parts: vec![Part::unknown(Role::Lint, Language::Other, "")],
            ..Candidate::default()
        });
    }
}

fn runner(root: Folder, job: &Job) -> String {
    let uses_prek = root.has(PREK_SETTINGS)
        || pattern::is_match(r"\bprek\b", &job.lines())
        || root.mentions(PYPROJECT, r#""prek\b"#);
    let core = if uses_prek { "prek run" } else { "pre-commit run" };
    if root.has("uv.lock")
        || launcher::is_uv_in_ci(root)
        || root.mentions("poetry.lock", r#"^name = "(pre-commit|prek)""#)
    {
        let spelling = Spelling { core: core.into(), ..Spelling::default() };
        launcher::launched(&spelling, Language::Python, root, "")
    } else {
        core.into()
    }
}

fn runs_manual_hooks(root: Folder) -> bool {
    let mut files = root.matching("{.github/workflows/*,pyproject.toml,tox.*,noxfile.py,Makefile}");
    files.any(|file| root.mentions(file, r"--hook-stage\W+manual"))
}

struct Hook<'a> {
    id: &'a str,
    spec: &'a Value,
    /// As far as its command shows, it changes no file.
    is_safe: bool,
    /// It runs only with `--hook-stage manual`.
    is_manual: bool,
    /// The programs in it that we know, as they would run without pre-commit.
    direct: Vec<Candidate>,
}

impl<'a> Hook<'a> {
    /// `None` for one that runs neither before a commit nor in CI.
    fn read(spec: &'a Value, settings: &Value, root: Folder, job: &Job) -> Option<Self> {
        let stages = folder::strings(spec.get("stages").unwrap_or(&settings["default_stages"]));
        let is_at_commit =
            stages.is_empty() || stages.iter().any(|it| it == "commit" || it == "pre-commit");
        let is_manual =
            !is_at_commit && stages.contains(&"manual".into()) && runs_manual_hooks(root);
        let id = spec["id"].as_str().filter(|_| is_at_commit || is_manual)?;
        let commands = commands_of(spec, id, root);
        let is_safe =
            commands.iter().all(|it| Call::follow(it.clone(), root.files).is_safe(root.files));
        let mut adoption = Adoption::new(root.files, job);
        let direct = commands.iter().flat_map(|it| adoption.candidates(it)).collect();
        Some(Self { id, spec, is_safe, is_manual, direct })
    }

    fn has_language(&self, languages: &[&str]) -> bool {
        languages.iter().any(|it| self.spec["language"] == *it)
    }

    /// It only checks, and would gain nothing from a check of its own.
    fn is_plain_checker(&self) -> bool {
        let is_listed = self.spec["entry"].is_null()
            && pattern::leading(&COMMANDS.checking_hooks.join("|")).is_match(self.id);
        let is_plain_linter = |it: &Candidate| it.tools().is_empty() && it.role() == Role::Lint;
        let is_known = is_listed || !self.direct.is_empty();
        self.has_language(&["pygrep", "fail"])
            || (self.is_safe && is_known && self.direct.iter().all(is_plain_linter))
    }

    fn own_checks(&self, runner: &str, root: Folder) -> Vec<Candidate> {
        let mut checks = self.direct.clone();
        let leaves_out_files = self.is_safe && self.spec.get("exclude").is_some();
        if self.has_language(&["system", "unsupported", "script"]) && !leaves_out_files {
            return checks;
        }
        if self.is_safe {
            for check in &mut checks {
                // A change in one file can break the types of another.
                let files =
                    if check.role() <= Role::Types { "--all-files" } else { "--files {files}" };
                let stage = if self.is_manual { " --hook-stage manual" } else { "" };
                check.run = format!("{runner} {}{stage} {files}", quote(self.id));
                check.stdout_empty = false;
            }
        } else {
            // A Python project has no prettier but the hook's.
            checks.retain(|it| match it.parts[0].language {
                Language::Python if it.role() == Role::Lint => root.has_any("**/*.py"),
                Language::Node => {
                    root.mentions("package.json", &format!(r#"["/]{}"\s*:\s*"."#, it.label))
                }
                language => language.manifests().iter().any(|file| root.has(file)),
            });
        }
        checks
    }
}

/// What the hook runs, but for the names of the files.
fn commands_of(spec: &Value, id: &str, root: Folder) -> Vec<Command> {
    let known = COMMANDS.hooks.iter().find(|(ids, _)| pattern::leading(ids).is_match(id));
    let entry = spec["entry"].as_str().or(known.map(|it| it.1.as_str())).unwrap_or(id);
    let arguments = line_of(folder::strings(&spec["args"]));
    let program = Call::follow(Command::default().with_line(entry), root.files).program();
    let takes_folders = program.is_some_and(|it| it.language == Language::Python)
        && spec["pass_filenames"] != false;
    // `files: ^src/` is the part of the project that the hook is for.
    let only = pattern::capture(
        r"^\^?([\w/-]+)/?(?:\.\*.*)?$",
        spec["files"].as_str().unwrap_or_default(),
    );
    let only = only.filter(|it| takes_folders && root.has_folder(it)).unwrap_or_default();
    shell::commands(&format!("{entry} {arguments} {only}"), &Command::default())
}
