//! What `init` would change. The whole plan is made before any file is touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::step::{Action, Step};
use super::template::Template;
use super::{exclusions, json_edit, registration, stack};
use crate::error::{Error, Result};
use crate::host::{Host, claude, settings};
use crate::policy::{ACCEPTED_FILE, POLICY_FILE, Policy, SKILL_FILE, read_text};
use crate::tree::git::Repo;

/// The one line in which the skill of version 0.1 differs.
const EARLIER_HINT: &str =
    "argument-hint: goal [NAME | FLAGS TASK | clear] | status | accept | pause | resume";

/// Whom a set-up is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Everyone who works on the project, once the files are committed.
    Team,
    /// This person, in this checkout.
    Local,
    /// This person, in every project that has a policy.
    User,
}

pub struct Plan {
    pub root: PathBuf,
    pub audience: Audience,
    pub steps: Vec<Step>,
    /// `None` where there is none and no stack was found, for a removal, and for [`Audience::User`].
    pub policy: Option<Policy>,
    /// Commands of the project's CI that a new policy does not run.
    pub left_out: Vec<String>,
    /// The variables by which that CI leads its tests to a service.
    pub addresses: BTreeSet<String>,
    repo: Option<Repo>,
}

/// The nearest policy, or else the top of the repository, or else `cwd`.
pub fn project_root(cwd: &Path) -> PathBuf {
    // Settings in the home directory would gate every project, so dotfiles are no project.
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    let mut below_home = cwd.ancestors().take_while(|dir| Some(*dir) != home.as_deref());
    let root = below_home.find(|dir| dir.join(POLICY_FILE).exists() || Repo::at(dir).is_some());
    root.unwrap_or(cwd).to_owned()
}

impl Plan {
    fn new(root: PathBuf, audience: Audience) -> Self {
        let repo = Repo::containing(&root).filter(|_| audience != Audience::User);
        let (steps, left_out, addresses) = Default::default();
        Self { root, audience, steps, policy: None, left_out, addresses, repo }
    }

    pub fn to_install(root: PathBuf, audience: Audience, hosts: &[Template]) -> Result<Self> {
        let mut plan = Self::new(root, audience);
        if audience != Audience::User {
            plan.add_policy()?;
        }
        let deadline = match &plan.policy {
            Some(policy) => policy.limits.deadline,
            None => Policy::parse(stack::EXAMPLE, POLICY_FILE)?.limits.deadline,
        };
        for template in hosts {
            let path = plan.settings_file(template)?;
            if plan.must_not_touch(&path)? {
                let name = plan.name_of(&path);
                return Err(Error::new(format!("{name} is tracked, so git would show the change"))
                    .fix(format!(
                        "use `{} --user`. Nothing was changed.",
                        template.init_command()
                    )));
            }
            let add = |text: &str| registration::add(text, template, deadline).map(Some);
            let mut action = Action::of_edit(&path, add)?;
            // A formatter that checks the whole project will also check this file.
            if let Action::Create(text) = &mut action
                && let Ok(Some(manifest)) = read_text(&plan.root.join("package.json"))
            {
                *text = json_edit::indented_like(text, &manifest);
            }
            plan.steps.push(Step::new(path, action, &hooks_of(template)));
            if template.dialect.command_event.is_some() {
                plan.add_skill()?;
            }
        }
        plan.update_exclusions(false)?;
        Ok(plan)
    }

    pub fn to_remove(root: PathBuf, audience: Audience, hosts: &[Template]) -> Result<Self> {
        let mut plan = Self::new(root, audience);
        for template in hosts {
            let path = plan.settings_file(template)?;
            if plan.must_not_touch(&path)? {
                continue;
            }
            // Only a nicety: it restores an empty list or object that was there before.
            let committed = (plan.repo.as_ref())
                .and_then(|repo| repo.text_in("HEAD", &plan.name_of(&path)).ok()?);
            let remove = |text: &str| registration::remove(text, committed.as_deref(), template);
            match Action::of_edit(&path, remove)? {
                Action::Keep => {}
                action => plan.steps.push(Step::new(path, action, &hooks_of(template))),
            }
            if template.dialect.command_event.is_some() {
                plan.remove_skill()?;
            }
        }
        let policy = plan.root.join(POLICY_FILE);
        if audience != Audience::User && policy.exists() {
            plan.steps.push(Step::new(policy, Action::Keep, "delete it if you are done with it"));
        }
        if audience == Audience::Local {
            plan.update_exclusions(true)?;
        }
        Ok(plan)
    }

    pub fn apply(&self, step: &Step) -> Result<()> {
        let home = std::env::home_dir().filter(|_| self.audience == Audience::User);
        step.apply(home.as_ref().unwrap_or(&self.root))
    }

    /// Relative to the project where it lies inside it.
    pub fn name_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) if self.audience != Audience::User => {
                inside.to_string_lossy().replace('\\', "/")
            }
            _ => path.display().to_string(),
        }
    }

    /// Our files that git lists although they are excluded, as a `!` line in `.gitignore` makes it.
    pub fn not_hidden(&self) -> Result<Vec<String>> {
        let Some(repo) = self.repo.as_ref().filter(|_| self.audience == Audience::Local) else {
            return Ok(Vec::new());
        };
        let untracked = repo.status()?.into_iter().filter(|(_, letters)| letters == "??");
        let is_ours = |name: &String| self.steps.iter().any(|it| self.name_of(&it.path) == *name);
        Ok(untracked.map(|(path, _)| path.to_string()).filter(is_ours).collect())
    }

    fn add_policy(&mut self) -> Result<()> {
        let path = self.root.join(POLICY_FILE);
        let text = if let Some(text) = read_text(&path)? {
            self.steps.push(Step::new(path, Action::Keep, "it is yours"));
            text
        } else {
            let proposal = stack::propose(&self.root)?;
            (self.left_out, self.addresses) = (proposal.left_out, proposal.addresses);
            let Some(policy) = proposal.policy else { return Ok(()) };
            let action = Action::Create(policy.clone());
            self.steps.push(Step::new(path, action, &proposal.stacks.join(", ")));
            policy
        };
        self.policy = Some(Policy::parse(&text, POLICY_FILE)?);
        Ok(())
    }

    fn settings_file(&self, template: &Template) -> Result<PathBuf> {
        let shared = template.dialect.project_files[0];
        match self.audience {
            Audience::Team => Ok(self.root.join(shared)),
            Audience::Local => Ok(self.root.join(template.setup.local_file.unwrap_or(shared))),
            Audience::User => settings::user_file(template.host).ok_or_else(no_home),
        }
    }

    fn skill_file(&self) -> Result<PathBuf> {
        if self.audience != Audience::User {
            return Ok(self.root.join(SKILL_FILE));
        }
        let dir = (Host::CLAUDE.dialect().user_dir)().ok_or_else(no_home)?;
        Ok(dir.join(claude::USER_SKILL_FILE))
    }

    fn add_skill(&mut self) -> Result<()> {
        let path = self.skill_file()?;
        let action = match read_text(&path)? {
            _ if self.must_not_touch(&path)? => Action::Keep,
            None => Action::Create(claude::SKILL.to_owned()),
            Some(text) if is_stock_skill(&text) && text.contains(EARLIER_HINT) => {
                Action::Update(claude::SKILL.to_owned())
            }
            Some(_) => Action::Keep,
        };
        self.steps.push(Step::new(path, action, "the /notyet command"));
        Ok(())
    }

    fn remove_skill(&mut self) -> Result<()> {
        let path = self.skill_file()?;
        let step = match read_text(&path)? {
            None => return Ok(()),
            Some(_) if self.must_not_touch(&path)? || self.skill_is_still_used() => return Ok(()),
            Some(text) if is_stock_skill(&text) => {
                Step::new(path, Action::Delete, "the /notyet command")
            }
            Some(_) => Step::new(path, Action::Keep, "it has been edited"),
        };
        self.steps.push(step);
        Ok(())
    }

    /// A team's set-up and a local one share the project's skill.
    fn skill_is_still_used(&self) -> bool {
        let is_planned = |file: &PathBuf| self.steps.iter().any(|step| step.path == *file);
        let of_user = settings::user_file(Host::CLAUDE);
        self.audience != Audience::User
            && (settings::files_that_register(Host::CLAUDE, &self.root).iter()).any(|file| {
                file.starts_with(&self.root) && Some(file) != of_user.as_ref() && !is_planned(file)
            })
    }

    /// A local set-up leaves tracked files alone.
    fn must_not_touch(&self, path: &Path) -> Result<bool> {
        match &self.repo {
            Some(repo) if self.audience == Audience::Local => {
                Ok(!repo.run(["ls-files", "--", &self.name_of(path)])?.is_empty())
            }
            _ => Ok(false),
        }
    }

    /// A local set-up hides its files from git. A team's shows them again, to be committed.
    fn update_exclusions(&mut self, is_removal: bool) -> Result<()> {
        let Some(repo) = &self.repo else {
            return Ok(());
        };
        let mut files: Vec<PathBuf> =
            [POLICY_FILE, ACCEPTED_FILE].map(|file| self.root.join(file)).into();
        files.extend(self.steps.iter().map(|step| step.path.clone()));
        let is_hiding = self.audience == Audience::Local && !is_removal;
        let mut edits: Vec<(String, bool)> = Vec::new();
        for path in files {
            if is_removal && self.outlasts_removal(repo, &path)? {
                continue;
            }
            let is_hidden = is_hiding && !self.must_not_touch(&path)?;
            edits.push((exclusions::pattern(repo, &self.name_of(&path)), is_hidden));
        }
        let edit = |text: &str| {
            let mut text = text.to_owned();
            for (pattern, is_hidden) in &edits {
                let change = if *is_hidden { exclusions::add } else { exclusions::remove };
                text = change(&text, pattern);
            }
            Ok(Some(text))
        };
        let path = repo.common_dir.join("info/exclude");
        let remark =
            if is_hiding { "hides these files from git" } else { "no longer hides these files" };
        match Action::of_edit(&path, edit) {
            // A team's set-up does not depend on this file.
            Err(_) if self.audience == Audience::Team => {}
            Ok(Action::Keep) => {}
            // First, so that a failure half-way leaves nothing for git to show.
            action if !is_removal => self.steps.insert(0, Step::new(path, action?, remark)),
            action => self.steps.push(Step::new(path, action?, remark)),
        }
        Ok(())
    }

    /// Whether the file will still be here, or is in another worktree, which shares the exclusions.
    fn outlasts_removal(&self, repo: &Repo, path: &Path) -> Result<bool> {
        let is_deleted = |step: &Step| step.path == path && matches!(step.action, Action::Delete);
        let below_top = path.trim_prefix(&repo.top);
        let listed = repo.run(["worktree", "list", "--porcelain"])?;
        let tops = listed.lines().filter_map(|line| line.strip_prefix(b"worktree "));
        let mut copies = tops.filter_map(|top| dunce::canonicalize(top.to_path_lossy()).ok());
        Ok(path.exists() && !self.steps.iter().any(is_deleted)
            || copies.any(|top| top != repo.top && top.join(below_top).exists()))
    }
}

fn is_stock_skill(text: &str) -> bool {
    text.lines().count() == claude::SKILL.lines().count()
        && (text.lines().zip(claude::SKILL.lines()))
            .all(|(line, ours)| line == ours || line == EARLIER_HINT)
}

fn hooks_of(template: &Template) -> String {
    format!("the hooks for {}", template.dialect.title)
}

fn no_home() -> Error {
    Error::new("cannot find your home directory").fix("set HOME.")
}
