//! A program that checks code: the format of `[[detect.program]]` in a tool's data file.
//!
//! Regexes are over a command line. Those in lists stand for whole words after the first, and
//! `<word>` stands for any one word.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::Deserialize;

use super::clue::{self, Clue};
use super::folder::Folder;
use super::{command, pattern};

/// With these, any linter writes or deletes the comments that silence it.
static SUPPRESSING: LazyLock<Vec<String>> = LazyLock::new(|| {
    vec![
        r"--(add|remove|prune)-(unused-)?(ignores?|noqa|suppressions)|--suppress-(errors|all)"
            .into(),
    ]
});

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Tests,
    Types,
    Lint,
    Format,
    Build,
    /// Needs a browser or a running system, so it does not run at a stop.
    E2e,
}

impl Role {
    pub fn is_testing(self) -> bool {
        matches!(self, Self::Tests | Self::E2e)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tests => "tests",
            Self::Types => "types",
            Self::Lint => "lint",
            Self::Format => "format",
            Self::Build => "build",
            Self::E2e => "e2e",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Node,
    Python,
    Rust,
    Go,
    Ruby,
    Php,
    Java,
    C,
    #[default]
    Other,
}

impl Language {
    pub fn is_interpreted(self) -> bool {
        matches!(self, Self::Node | Self::Python | Self::Ruby | Self::Php)
    }

    /// A folder with one of these is a project of this language.
    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Node => &["package.json"],
            Self::Python => &[
                "pyproject.toml",
                "setup.py",
                "setup.cfg",
                "requirements.txt",
                "Pipfile",
                "manage.py",
                "pytest.ini",
            ],
            Self::Rust => &["Cargo.toml"],
            Self::Go => &["go.mod"],
            Self::Ruby => &["Gemfile", ".rspec"],
            Self::Php => &["composer.json"],
            Self::Java => &[
                "pom.xml",
                "settings.gradle",
                "settings.gradle.kts",
                "build.gradle",
                "build.gradle.kts",
            ],
            Self::C => &["CMakeLists.txt"],
            Self::Other => &[],
        }
    }
}

/// Why a command must not be a check as it stands.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Hazard {
    Rewriting,
    Watching,
    /// It installs, publishes or starts something.
    Setup,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// The tool whose data file this is.
    #[serde(skip)]
    pub tool: Option<&'static str>,
    /// By default the tool's.
    pub name: String,
    pub language: Language,
    pub role: Role,
    /// The words that start it.
    pub command: String,
    /// How to run it on the whole project. The first that applies is used.
    pub usual: Vec<Form>,
    /// The project's own arguments hold only in CI, so `usual` replaces all but the `narrowing` ones.
    pub always_usual: bool,
    /// The project uses it, although no script or workflow says so.
    pub found_by: Vec<Clue>,
    /// Of several that are found for one role, those with the lowest number are used.
    pub precedence: u8,
    /// CI runs it in ways that cannot be followed, so `found_by` counts even where CI seems not to.
    pub runs_unseen: bool,
    /// It is left out where another program of its language has the same role.
    pub is_alternative: bool,
    /// Any output is a failure.
    pub stdout_empty: bool,
    /// The only files that it reads, for a program that few people have and few changes need.
    pub paths: Vec<String>,
    /// Words to remove, because with them it rewrites files.
    pub rewriting: Vec<String>,
    /// Words to remove, because with them it never ends.
    pub watching: Vec<String>,
    /// Words to remove, because they serve only CI, hide failures or change the output.
    pub needless: Vec<String>,
    /// Words to remove, because they measure coverage, unless that has a `threshold` to reach.
    pub measuring: Vec<String>,
    pub threshold: Vec<Case>,
    pub add: Vec<Addition>,
    /// Those that it needs only where it runs in each package of a workspace.
    pub add_in_each_package: Vec<Addition>,
    /// With these and no operand, it mostly prepares for a later run.
    pub preparing: Vec<String>,
    /// With these it checks nothing, or needs another machine.
    pub unfit: Vec<String>,
    /// It is no check where a file that it is given has one of these.
    pub unfit_text: Vec<String>,
    /// Templates come with a task for it, which fails until there is a test.
    pub comes_without_tests: bool,
    /// With these it covers only a part of what it otherwise would.
    pub narrowing: Vec<String>,
    /// With these it covers something else.
    pub redirecting: Vec<String>,
    /// With these it runs other code in the same files, in some projects.
    pub varying: Vec<Case>,
    /// With these it runs tests that the project's settings leave out of a plain run. No stop runs those.
    pub beyond_settings: Vec<Case>,
    /// Globs of the files in which a project defines options for it. Those count as `redirecting`.
    pub own_options_in: Vec<String>,
    /// With these it covers something more.
    pub enabling: Vec<String>,
    /// With each of these it is preferred. With `--all-features` it needs no `enabling` words.
    pub widening: Vec<String>,
    /// What doctor says where it cannot do its job.
    pub cannot: Vec<Obstacle>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    pub run: String,
    #[serde(default)]
    pub when: Vec<Clue>,
}

/// Words that a command line needs. Options go after `command`, and operands at the end.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Addition {
    pub words: String,
    /// A word that they go in front of instead.
    pub before: Option<String>,
    pub unless: Vec<String>,
    /// They are needed only by a command that names no file or folder.
    pub unless_paths: bool,
    pub when: Vec<Clue>,
    /// What the command does without them.
    pub against: Option<Hazard>,
}

/// Words that mean something in some projects.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub words: Vec<String>,
    #[serde(default)]
    pub when: Vec<Clue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    pub when: Vec<Clue>,
    #[serde(default)]
    pub unless: Vec<String>,
    pub why: String,
    pub fix: String,
}

impl Program {
    /// Where its arguments start, if `line` runs it.
    pub fn arguments_start(&self, line: &str) -> Option<usize> {
        pattern::leading(&self.command).find(line).map(|found| found.as_str().trim_end().len())
    }

    /// Its `command` names several programs, of which none stands for another.
    pub fn is_a_family(&self) -> bool {
        (self.tool.is_none() || self.role == Role::Types)
            && self.command.contains('|')
            && !self.always_usual
    }

    /// Python's runners collect tests from every folder below, whoever they belong to.
    pub fn is_python_suite(&self) -> bool {
        (self.language, self.role) == (Language::Python, Role::Tests)
    }

    pub fn usual_line(&self, folder: Folder) -> Option<&str> {
        self.usual.iter().find(|form| clue::allow(&form.when, folder)).map(|form| form.run.as_str())
    }

    /// The words of `line` with which it covers something else.
    pub fn redirections(&self, line: &str, folder: Folder) -> BTreeSet<String> {
        let is_own = |option: &&str| {
            let mut files = self.own_options_in.iter().flat_map(|glob| folder.matching(glob));
            files.any(|file| {
                folder
                    .read(file)
                    .is_some_and(|it| it.replace('\'', "\"").contains(&format!("\"{option}\"")))
            })
        };
        let own = pattern::capture_all(r" (--[\w-]+)", line).into_iter().filter(is_own);
        let here = self.beyond_settings.iter().filter(|it| it.applies(line, folder));
        let lists = here.map(|it| &it.words).chain([&self.redirecting]);
        own.map(Into::into).chain(lists.flat_map(|it| pattern::find_words(it, line))).collect()
    }

    pub fn variant(&self, line: &str, folder: Folder) -> BTreeSet<String> {
        let here = self.varying.iter().filter(|it| it.applies(line, folder));
        here.flat_map(|it| pattern::find_words(&it.words, line)).collect()
    }

    pub fn other_options(&self, arguments: &str) -> BTreeSet<String> {
        const COSMETIC: &str = "^--?(v+|q|n|j|locked|frozen|workspace|all|timeout|count|noEmit|check|diff|run|target|verbose|no-cov\\w*)$";
        let known = [&self.narrowing, &self.enabling, &self.widening];
        let rest =
            known.iter().fold(arguments.to_owned(), |rest, it| pattern::without_words(it, &rest));
        let options =
            pattern::capture_all(r" (-[DP]\S+|--max-\S+|--?[a-zA-Z][\w-]*)", &rest).into_iter();
        options.filter(|it| !pattern::is_match(COSMETIC, it)).map(Into::into).collect()
    }

    pub fn goes_beyond_settings(&self, line: &str, folder: Folder) -> bool {
        self.beyond_settings.iter().any(|it| it.applies(line, folder))
    }

    pub fn hazard(&self, line: &str, folder: Folder) -> Option<Hazard> {
        if [&self.rewriting, &*SUPPRESSING].iter().any(|it| pattern::has_words(it, line)) {
            return Some(Hazard::Rewriting);
        }
        if pattern::has_words(&self.watching, line) {
            return Some(Hazard::Watching);
        }
        self.add
            .iter()
            .filter(|it| it.against.is_some())
            .find(|it| it.is_needed(line, folder))?
            .against
    }

    /// It has none of its own where other runs help to reach it, or where an option takes it away.
    pub fn has_threshold(&self, words: &str, folder: Folder) -> bool {
        self.threshold.iter().any(|it| it.applies(words, folder))
            && !pattern::is_match(r"-append|fail-under[= ]0\b", words)
    }

    pub fn without_needless(&self, words: &str, folder: Folder) -> String {
        let measuring = if self.has_threshold(words, folder) { &[] } else { &self.measuring[..] };
        pattern::without_words(&[&self.needless, measuring].concat(), words)
    }

    /// The command line that only checks, ends by itself and reports every failure.
    pub fn checking_form(&self, line: &str, folder: Folder) -> String {
        let mut line = line.to_owned();
        for unwanted in [&self.rewriting, &*SUPPRESSING, &self.watching] {
            line = pattern::without_words(unwanted, &line);
        }
        // What follows `--` is for another program.
        let (own, passed_on) = line.split_at(line.find(" -- ").unwrap_or(line.len()));
        line = self.without_needless(own, folder) + passed_on;
        line = self.add.iter().fold(line, |line, addition| self.with(addition, line, folder));
        line.trim_end_matches(" --").to_owned()
    }

    pub fn with(&self, addition: &Addition, mut line: String, folder: Folder) -> String {
        let start = self.arguments_start(&line).unwrap_or(line.len());
        let is_answered = addition.unless_paths && !paths_in(&line[start..], folder).is_empty();
        if !is_answered && addition.is_needed(&line, folder) {
            let end = line.find(" -- ").unwrap_or(line.len());
            let usual = if pattern::is_match(r"^--?\w", &addition.words) { start } else { end };
            let position =
                |word| Some(pattern::regex(&format!(" ({word})( |$)")).find(&line)?.start());
            let place = addition.before.as_ref().and_then(position).unwrap_or(usual);
            line.insert_str(place, &format!(" {}", addition.words));
        }
        line
    }
}

impl Case {
    fn applies(&self, line: &str, folder: Folder) -> bool {
        pattern::has_words(&self.words, line) && clue::allow(&self.when, folder)
    }
}

impl Addition {
    fn is_needed(&self, line: &str, folder: Folder) -> bool {
        !format!("{line} ").contains(&format!(" {} ", self.words))
            && !pattern::has_words(&self.unless, line)
            && clue::allow(&self.when, folder)
    }
}

/// The arguments that name files or folders of the project, other than settings.
pub fn paths_in(arguments: &str, folder: Folder) -> Vec<String> {
    const SETTINGS: &str =
        r"\.(toml|ini|cfg|ya?ml|jsonc?|xml|dist|neon)$|config\.\w+$|(^|/)\.\w+(rc|ignore)";
    const NOT_OPERANDS: &str = r" (-r|--(require|import|loader|cov|source|ignore|ignore-glob|exclude|deselect|rootdir)) <word>";
    let words = command::words(&pattern::regex(NOT_OPERANDS).replace_all(arguments, ""));
    let is_path = |word: &String| {
        let fixed = word.split("::").next().unwrap_or(word).trim_end_matches("...");
        !word.starts_with('-')
            && (word.contains('*') || !pattern::is_match(SETTINGS, word))
            && (pattern::is_match(r"\*|\.(spec|test)\.\w+$", word)
                || folder.has(fixed)
                || folder.has_folder(fixed))
    };
    words.into_iter().filter(is_path).collect()
}
