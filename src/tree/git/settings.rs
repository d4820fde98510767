//! The git settings that decide what a snapshot sees. Only git can say which files hold them.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::repo::Repo;
use crate::error::Result;
use crate::text;
use crate::tree::disk::Stat;
use crate::tree::path::RelPath;

/// Git's last answer, which stands while its sources do. Starting git costs as much as a small
/// project's whole sweep.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Settings {
    stamp: String,
    sources: BTreeSet<RelPath>,
    excludes_file: Option<RelPath>,
    pub ignores_case: bool,
    /// Git composes the decomposed names that macOS may give it.
    pub composes_names: bool,
}

fn config_home() -> PathBuf {
    let named = env::var_os("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty());
    named.map_or_else(|| home().join(".config"), PathBuf::from)
}

/// Git for Windows also prefers `HOME`.
fn home() -> PathBuf {
    env::var_os("HOME").map(PathBuf::from).or_else(env::home_dir).unwrap_or_default()
}

/// A setting with no value is true.
fn is_true(value: Option<&[u8]>) -> bool {
    let falsehoods: [&[u8]; 5] = [b"", b"0", b"false", b"no", b"off"];
    value.is_none_or(|value| !falsehoods.iter().any(|word| word.eq_ignore_ascii_case(value)))
}

impl Settings {
    /// If git cannot answer, the last answer stays and it is asked again next time.
    pub fn refresh(&mut self, repo: &Repo) {
        if self.stamp != self.stamp_now(repo)
            && let Ok(answer) = Self::ask(repo)
        {
            *self = Self { stamp: answer.stamp_now(repo), ..answer };
        }
    }

    /// The user's own ignore file.
    pub fn excludes_file(&self, repo: &Repo) -> PathBuf {
        let named = self.excludes_file.as_ref();
        named.map_or_else(|| config_home().join("git/ignore"), |path| path.under(&repo.top))
    }

    /// Of the files that git read, of those that it would read if they existed, and of the
    /// variables that name others.
    fn stamp_now(&self, repo: &Repo) -> String {
        let usual = [
            repo.common_dir.join("config"),
            repo.git_dir.join("config.worktree"),
            env::var_os("GIT_CONFIG_GLOBAL")
                .map_or_else(|| home().join(".gitconfig"), PathBuf::from),
            env::var_os("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()).into(),
            config_home().join("git/config"),
        ];
        let files = self.sources.iter().map(|source| source.under(&repo.top)).chain(usual);
        let stamps = files.map(|file| Stat::of(&file).map_or(0, |stat| stat.stamp()).to_string());
        let variables: BTreeSet<String> = env::vars_os()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_CONFIG"))
            .map(|variable| format!("{variable:?}"))
            .collect();
        text::digest(stamps.chain(variables))
    }

    fn ask(repo: &Repo) -> Result<Self> {
        let mut settings = Self::default();
        let listed = repo.run(["config", "--list", "--show-origin", "-z"])?;
        let mut fields = listed.split_str("\0");
        let mut names_excludes_file = false;
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            settings.sources.extend(origin.strip_prefix(b"file:").map(RelPath::new));
            let mut parts = setting.splitn_str(2, "\n");
            match parts.next().unwrap_or_default() {
                b"core.excludesfile" => names_excludes_file = true,
                b"core.ignorecase" => settings.ignores_case = is_true(parts.next()),
                b"core.precomposeunicode" => settings.composes_names = is_true(parts.next()),
                _ => {}
            }
        }
        if names_excludes_file {
            let expanded = repo.ask(&["config", "--path", "core.excludesFile"])?;
            settings.excludes_file = expanded.map(RelPath::new);
        }
        Ok(settings)
    }
}
