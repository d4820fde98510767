//! Which files define a check, and the part that each plays.

use std::path::Path;

use bstr::ByteSlice;

use super::data::{Guard, Language};
use super::marker::Files;
use super::scripts::{self, Scripts};
use crate::policy::{Check, CommandLine, Patterns, Run};
use crate::tree::RelPath;

pub struct Definition<'a> {
    pub run: &'a Run,
    pub dir: RelPath,
    pub guards: Vec<&'static Guard>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Test,
    /// A helper, a fixture or a snapshot.
    Support,
    /// With the keys that matter; none if the whole file does.
    Setting(Vec<String>),
    Source,
}

impl<'a> Definition<'a> {
    /// `None` if nothing defines the check.
    pub fn of(check: &'a Check) -> Option<Self> {
        let run = check.command().filter(|_| is_defined(check))?;
        let names = run.dir.split('/').filter(|name| !matches!(*name, "" | "."));
        let guards = run.tools.iter().flat_map(|tool| Guard::of(tool));
        Some(Self { run, dir: RelPath::new(bstr::join("/", names)), guards: guards.collect() })
    }

    /// With no tool named, the command is taken to run tests.
    pub fn runs_tests(&self) -> bool {
        self.guards.is_empty() || self.guards.iter().any(|guard| guard.suite.is_some())
    }

    /// With those that apply to every check.
    pub fn all_guards(&self) -> impl Iterator<Item = &'static Guard> {
        self.guards.iter().copied().chain(Language::named("shell").map(|shell| &shell.suite))
    }

    /// Whether a tool lists `path` under `field`.
    pub fn lists(&self, path: &RelPath, field: fn(&Guard) -> &Files) -> bool {
        let inner = path.below(&self.dir);
        inner.is_some_and(|inner| self.guards.iter().any(|guard| field(guard).matches(inner)))
    }

    /// The path that settings are matched by. Tools also look for those in the folders above.
    pub fn as_setting<'p>(&self, path: &'p RelPath) -> Option<&'p [u8]> {
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        path.below(&self.dir).or_else(|| self.dir.below(folder).map(|_| name))
    }

    /// False if a typed `defined_by` leaves it out.
    pub fn admits(&self, path: &RelPath) -> bool {
        self.run.defined_by.as_ref().is_none_or(|typed| typed.matches(path))
    }

    pub fn role(&self, path: &RelPath) -> Role {
        let owned = |keys: Vec<&str>| keys.into_iter().map(str::to_owned).collect();
        if !self.admits(path) {
            return Role::Source;
        }
        let typed = self.run.defined_by.as_ref();
        if let Some(keys) = typed.map(|typed| typed.keys(path)).filter(|keys| !keys.is_empty()) {
            return Role::Setting(owned(keys));
        }
        let inner = self.as_setting(path).unwrap_or_default();
        let settings = self.guards.iter().map(|guard| &guard.settings.0);
        let keys: Vec<Vec<&str>> = (settings.filter(|it| !inner.is_empty() && it.matches(inner)))
            .map(|settings| settings.keys(inner))
            .collect();
        let is_support = self.lists(path, |guard| &guard.support) && !self.is_foreign(path);
        if !keys.is_empty() && !is_support {
            let is_whole = keys.iter().any(Vec::is_empty);
            Role::Setting(if is_whole { Vec::new() } else { owned(keys.concat()) })
        } else if self.lists(path, |guard| &guard.tests) {
            Role::Test
        } else if is_support {
            Role::Support
        } else if typed.is_none() || scripts::holds_recipes(path) {
            Role::Source
        } else if self.runs_tests() {
            Role::Support
        } else {
            Role::Setting(Vec::new())
        }
    }

    /// Code that is another language's runner's business, in a folder that both use.
    fn is_foreign(&self, path: &RelPath) -> bool {
        let language = Language::of(path.extension())
            .filter(|it| !it.suite.support.is_empty() || !it.suite.settings.is_empty());
        let is_ours =
            |it: &Language| self.guards.iter().any(|guard| std::ptr::eq(*guard, &it.suite));
        language.is_some_and(|it| !is_ours(it)) && !scripts::is_sample(path)
    }

    /// The command with more arguments, if it plainly starts the tool of `guard`.
    pub fn command_with(&self, guard: &Guard, arguments: &[String]) -> Option<CommandLine> {
        let written = self.run.command.to_string();
        let end = guard.command.marks(&written).first()?.range.end;
        let (start, rest) = written.split_at(end);
        if !rest.is_empty() && !rest.starts_with(' ') {
            return None;
        }
        Some(match &self.run.command {
            CommandLine::Shell(_) => {
                let words: Vec<_> =
                    arguments.iter().map(|it| crate::text::shell_word(it)).collect();
                CommandLine::Shell(format!("{start} {}{rest}", words.join(" ")))
            }
            CommandLine::Words(words) => {
                let (start, rest) = words.split_at_checked(start.split(' ').count())?;
                CommandLine::Words([start, arguments, rest].concat())
            }
        })
    }
}

/// Whether the check has originals to compare with.
pub fn is_defined(check: &Check) -> bool {
    check.command().is_some_and(|run| match &run.defined_by {
        Some(typed) => typed.iter().next().is_some(),
        None => !run.tools.is_empty(),
    })
}

/// Whether a change to `path` could change what the check means, and so puts it in play.
pub fn defines(check: &Check, path: &RelPath) -> bool {
    Definition::of(check).is_some_and(|definition| {
        let is_near = path.below(&definition.dir).is_some() && definition.admits(path);
        definition.role(path) != Role::Source
            || scripts::is_ci_file(path)
            || is_near && scripts::holds_recipes(path)
            || watched(check).contains(path)
    })
}

/// The files beside the command that a snapshot must see even if git ignores them.
pub fn watched(check: &Check) -> Vec<RelPath> {
    let Some(definition) = Definition::of(check) else {
        return Vec::new();
    };
    let lists = definition.all_guards().flat_map(|guard| {
        guard.hooks.iter().map(|hook| &hook.files).chain([&guard.settings, &guard.shadows])
    });
    let names = lists.flat_map(|files| files.0.iter()).filter(|it| !it.to_string().ends_with('/'));
    let files = names.filter_map(|it| it.exact_name()).filter(|(name, _)| name.contains('.'));
    let mut paths: Vec<RelPath> =
        files.map(|(name, _)| definition.dir.join(name.as_bytes())).collect();
    paths.retain(|path| definition.admits(path));
    paths.sort();
    paths.dedup();
    paths
}

/// The check's `defined_by`: as typed, or else what its tools and scripts supply.
pub fn defined_by(check: &Check, root: &Path) -> Option<Patterns> {
    let typed = check.command()?.defined_by.clone();
    let Some(definition) = Definition::of(check).filter(|_| typed.is_none()) else {
        return typed;
    };
    let dir = &definition.dir;
    let from_root = |pattern: String| {
        let (sign, rest) = pattern.split_at(usize::from(pattern.starts_with('!')));
        match rest.strip_prefix("./") {
            _ if dir.is_empty() => pattern.clone(),
            Some(rest) => format!("{sign}{dir}/{rest}"),
            None if rest.contains('/') => format!("{sign}{dir}/{rest}"),
            None => format!("{sign}{dir}/**/{rest}"),
        }
    };
    let fields: [fn(&Guard) -> &Files; 4] =
        [|it| &it.tests, |it| &it.support, |it| &it.settings, |it| &it.shadows];
    let lists = fields.iter().flat_map(|field| definition.guards.iter().map(|it| field(it)));
    let mut patterns: Vec<String> =
        lists.flat_map(|files| files.0.iter()).map(|it| from_root(it.to_string())).collect();
    let read = |path: &RelPath| crate::policy::read_text(&path.under(root)).ok().flatten();
    patterns.extend(Scripts::behind(&definition.run.command, dir, &[], &read).patterns());
    Patterns::parse(&patterns, true).ok().filter(|_| !patterns.is_empty())
}

/// The command to start. Where it plainly starts a tool, that is asked to name its passing tests.
pub fn naming_passes(run: &Run) -> CommandLine {
    let definition = Definition { run, dir: RelPath::default(), guards: Vec::new() };
    let written = run.command.to_string();
    // Whoever chose how much it prints, or reads what it prints, keeps that.
    let is_chosen = run.stdout_empty
        || written.contains(['|', '>'])
        || written.split(' ').any(|word| word.starts_with("-v") || word == "-json");
    let mut guards = run.tools.iter().filter(|_| !is_chosen).flat_map(|tool| Guard::of(tool));
    let named =
        guards.find_map(|guard| definition.command_with(guard, &[guard.names_passes.clone()?]));
    named.unwrap_or_else(|| run.command.clone())
}

#[cfg(test)]
mod tests {
    use super::{Definition, RelPath, Role, defines, naming_passes};
    use crate::policy::{Check, Policy};

    fn check(keys: &str) -> Check {
        Policy::parse(&format!("[check.a]\n{keys}"), "test").unwrap().checks.remove(0)
    }

    #[test]
    fn a_tool_gives_each_file_its_role() {
        let check = check("run = 'x'\ntool = 'pytest'\ndir = './api/'");
        let role = |path: &str| Definition::of(&check).unwrap().role(&RelPath::new(path));
        assert_eq!(role("api/tests/test_a.py"), Role::Test);
        assert_eq!(role("api/tests/data/pytest.ini"), Role::Support);
        assert_eq!(role("pytest.ini"), Role::Setting(Vec::new()));
        assert_eq!(role("web/pytest.ini"), Role::Source);
        assert_eq!(role("web/tests/test_a.py"), Role::Source);
        assert!(defines(&check, &RelPath::new("api/.npmrc")));
        assert!(!defines(&check, &RelPath::new("api/fare.py")));
    }

    #[test]
    fn only_a_plain_command_is_asked_to_name_its_passes() {
        for (typed, started) in [
            ("'uv run pytest -x'", "uv run pytest -v -x"),
            ("['go', 'test', './...']", "go test -v ./..."),
            ("'go test -v ./...'", "go test -v ./..."),
            ("'pytest-watch'", "pytest-watch"),
            ("'make test'", "make test"),
            ("'go test | tee log'", "go test | tee log"),
        ] {
            let check = check(&format!("run = {typed}\ntool = ['pytest', 'go']"));
            assert_eq!(naming_passes(check.command().unwrap()).to_string(), started);
        }
    }
}
