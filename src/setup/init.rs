//! What `init` would change. The whole plan is made before any file is touched.

use std::fs;
use std::path::{Path, PathBuf};

use super::registration::{self, Refusal};
use super::stack;
use super::template::{SKILL, Template};
use crate::error::{Context, Error, Result};
use crate::host::Host;
use crate::policy::SKILL_FILE;
use crate::policy::{POLICY_FILE, Policy, read_text};
use crate::store;
use crate::tree::git::Repo;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Plan {
    pub root: PathBuf,
    pub steps: Vec<Step>,
    /// `None` where there is none and no stack was found, and for a removal.
    pub policy: Option<Policy>,
}

pub struct Step {
    pub file: &'static str,
    pub action: Action,
    pub remark: String,
}

pub enum Action {
    Create(String),
    Update(String),
    Delete,
    Keep,
}

/// The nearest policy, or else the top of the repository, or else `cwd`.
pub fn project_root(cwd: &Path) -> PathBuf {
    // Settings in the home directory would gate every project, so dotfiles are no project.
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    let mut below_home = cwd.ancestors().take_while(|dir| Some(*dir) != home.as_deref());
    let root = below_home.find(|dir| dir.join(POLICY_FILE).exists() || Repo::at(dir).is_some());
    root.unwrap_or(cwd).to_owned()
}

pub fn trust_step(host: Host) -> String {
    format!("{}: {}", host.dialect().title, Template::of(host).trust)
}

impl Plan {
    pub fn to_install(root: PathBuf, hosts: &[Host]) -> Result<Self> {
        let mut steps = Vec::new();
        let text = match read_text(&root.join(POLICY_FILE))? {
            Some(text) => {
                steps.push(step(POLICY_FILE, Action::Keep, "it is yours"));
                Some(text)
            }
            None => stack::propose(&root)?.map(|proposal| {
                let action = Action::Create(proposal.policy.clone());
                steps.push(step(POLICY_FILE, action, &proposal.stacks.join(", ")));
                proposal.policy
            }),
        };
        let policy = (text.map(|text| Policy::parse(&text, POLICY_FILE))).transpose()?;
        let default = || Policy::parse(stack::EXAMPLE, POLICY_FILE);
        let deadline = policy.clone().map_or_else(default, Ok)?.limits.deadline;
        for template in hosts.iter().copied().map(Template::of) {
            let add = |text: &str| registration::add(text, &template, deadline).map(Some);
            let action = edit_settings(&root, &template, add)?;
            steps.push(step(template.file(), action, &hooks_of(&template)));
            if template.host == Host::Claude {
                steps.push(match read_text(&root.join(SKILL_FILE))? {
                    Some(_) => skill_step(Action::Keep),
                    None => skill_step(Action::Create(SKILL.to_owned())),
                });
            }
        }
        Ok(Self { root, steps, policy })
    }

    pub fn to_remove(root: PathBuf, hosts: &[Host]) -> Result<Self> {
        let mut steps = Vec::new();
        for template in hosts.iter().copied().map(Template::of) {
            let committed = Repo::containing(&root)
                .and_then(|repo| repo.text_in("HEAD", template.file()).ok()?);
            let remove = |text: &str| registration::remove(text, committed.as_deref(), &template);
            match edit_settings(&root, &template, remove)? {
                Action::Keep => {}
                action => steps.push(step(template.file(), action, &hooks_of(&template))),
            }
            if template.host == Host::Claude {
                let skill = read_text(&root.join(SKILL_FILE))?;
                steps.extend(skill.map(|text| match text.lines().eq(SKILL.lines()) {
                    true => skill_step(Action::Delete),
                    false => step(SKILL_FILE, Action::Keep, "it has been edited"),
                }));
            }
        }
        if root.join(POLICY_FILE).exists() {
            steps.push(step(POLICY_FILE, Action::Keep, "delete it if you are done with it"));
        }
        Ok(Self { root, steps, policy: None })
    }

    pub fn apply(&self, step: &Step) -> Result<()> {
        let path = self.root.join(step.file);
        match &step.action {
            Action::Create(text) | Action::Update(text) => {
                store::write_user_file(&path, text.as_bytes())
            }
            Action::Delete => {
                fs::remove_file(&path).on_path("delete", &path)?;
                // Only an empty directory can be removed, so the first that fails ends this.
                let mut parents = path.ancestors().skip(1).take_while(|dir| *dir != self.root);
                let _ = parents.try_for_each(fs::remove_dir);
                Ok(())
            }
            Action::Keep => Ok(()),
        }
    }
}

fn step(file: &'static str, action: Action, remark: &str) -> Step {
    Step { file, action, remark: remark.to_owned() }
}

fn skill_step(action: Action) -> Step {
    step(SKILL_FILE, action, "the /notyet command")
}

fn hooks_of(template: &Template) -> String {
    format!("the hooks for {}", template.dialect.title)
}

/// `edit` gives the new text, or `None` if the file is no longer needed.
fn edit_settings(
    root: &Path,
    template: &Template,
    edit: impl Fn(&str) -> Result<Option<String>, Refusal>,
) -> Result<Action> {
    let path = root.join(template.file());
    let refuse = |why: Refusal| {
        Error::new(format!("cannot edit {}: {why}", template.file()))
            .fix("correct that file and run this again. Nothing was changed.")
    };
    let exists = read_text(&path)?.is_some();
    if !exists && path.is_symlink() {
        return Err(refuse("it is a link to a file that does not exist".into()));
    }
    // Decoded text would not be written back as it was.
    let bytes = if exists { fs::read(&path).on_path("read", &path)? } else { Vec::new() };
    let whole = String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text".into()))?;
    let text = whole.trim_start_matches(BYTE_ORDER_MARK);
    let mark = &whole[..whole.len() - text.len()];
    Ok(match edit(text).map_err(refuse)? {
        Some(edited) if edited == text => Action::Keep,
        Some(edited) if exists => Action::Update(format!("{mark}{edited}")),
        Some(edited) => Action::Create(edited),
        // The link, and the file behind it, are the user's.
        None if path.is_symlink() => Action::Update(format!("{mark}{{}}\n")),
        None => Action::Delete,
    })
}
