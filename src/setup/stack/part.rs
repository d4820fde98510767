//! One program that a candidate runs, and which other runs it stands for.

use std::collections::BTreeSet;

use super::command::Command;
use super::folder::{self, Folder};
use super::program::{self, Language, Program, Role};
use super::{options, pattern, workspace};

#[derive(Clone)]
pub struct Part {
    pub program: Option<&'static Program>,
    /// The name of a task that we cannot follow, or which of the programs of one entry it is.
    pub alias: Option<String>,
    pub role: Role,
    pub language: Language,
    pub dir: String,
    /// From the project's root. Empty if it takes all of `dir`.
    paths: Vec<String>,
    /// It takes the files that its settings list, which need not be all.
    has_no_operand: bool,
    narrowed_by: BTreeSet<String>,
    /// Those, and any other words that might narrow it.
    filters: BTreeSet<String>,
    pub redirected_by: BTreeSet<String>,
    /// Options and variables with which it takes the same files, but runs other code in them.
    pub variant: BTreeSet<String>,
    /// CI starts services for it, so a variant of it is mostly one more database.
    pub has_services: bool,
    pub enabled: BTreeSet<String>,
    /// Its other options, whose meaning we do not know.
    pub flags: BTreeSet<String>,
    /// The entries of its program's `widening` that it has.
    widened_by: BTreeSet<&'static String>,
    pub takes_workspace: bool,
    /// A run on the whole Cargo workspace takes its crate too.
    is_member: bool,
    is_own_code: bool,
}

impl Part {
    pub fn unknown(role: Role, language: Language, dir: &str) -> Self {
        Self {
            program: None,
            alias: None,
            role,
            language,
            dir: dir.to_owned(),
            paths: Vec::new(),
            has_no_operand: false,
            narrowed_by: BTreeSet::new(),
            filters: BTreeSet::new(),
            redirected_by: BTreeSet::new(),
            variant: BTreeSet::new(),
            has_services: false,
            enabled: BTreeSet::new(),
            flags: BTreeSet::new(),
            widened_by: BTreeSet::new(),
            takes_workspace: false,
            is_member: false,
            is_own_code: false,
        }
    }

    /// A task or a program that we know only by its name.
    pub fn named(name: &str, role: Role, language: Language, dir: &str) -> Self {
        // A smoke test mostly starts the program as a whole.
        let role = if role == Role::Tests && name.contains("smoke") { Role::E2e } else { role };
        Self { alias: Some(name.to_owned()), ..Self::unknown(role, language, dir) }
    }

    /// It checks one thing, and so stands in for no linter or suite.
    pub fn of_own_code(name: &str, role: Role, language: Language, command: &Command) -> Self {
        let variant = BTreeSet::from([command.line.clone()]);
        Self { variant, is_own_code: true, ..Self::named(name, role, language, &command.dir) }
    }

    pub fn of(program: &'static Program, line: &str, folder: Folder) -> Self {
        let arguments = &line[program.arguments_start(line).unwrap_or(line.len())..];
        let typed =
            program::paths_in(&pattern::without_words(&program.redirecting, arguments), folder);
        let redirected_by = program.redirections(line, folder);
        let narrowed_by = &pattern::find_words(&program.narrowing, line) - &redirected_by;
        let is_virtual = !folder.mentions("Cargo.toml", r"^\[package\]|^default-members");
        let takes_workspace = program.language == Language::Rust
            && (is_virtual || pattern::is_match(" --(workspace|all)( |$)", line))
            && !workspace::members(folder, Language::Rust).is_empty();
        let unknown = options::filters(program, arguments, &typed);
        // A glob takes only some files of its folder, and Go does not take the packages below one.
        let is_partial = |it: &&String| {
            it.contains(['*', '{']) || (program.language == Language::Go && !it.ends_with("..."))
        };
        let mut filters = &unknown | &narrowed_by;
        filters.extend(typed.iter().filter(is_partial).cloned());
        let mut flags = program.other_options(arguments);
        if !program.role.is_testing() {
            flags.extend(&unknown - &narrowed_by);
        }
        let mut enabled = pattern::find_words(&program.enabling, line);
        enabled.extend(options::stricter(line));
        enabled.extend(program.has_threshold(line, folder).then(|| "a threshold".into()));
        Self {
            program: Some(program),
            alias: pattern::capture(r"^([\w-]+)", line)
                .filter(|_| program.is_a_family())
                .map(Into::into),
            paths: places_of(&typed, folder),
            has_no_operand: typed.is_empty(),
            filters,
            narrowed_by,
            redirected_by,
            variant: &program.variant(line, folder) | &options::other_settings(line),
            flags,
            enabled,
            widened_by: (program.widening.iter())
                .filter(|words| pattern::has_words(std::slice::from_ref(words), line))
                .collect(),
            takes_workspace,
            is_member: program.language == Language::Rust
                && workspace::root_of(folder, Language::Rust).is_some(),
            ..Self::unknown(program.role, program.language, folder.dir)
        }
    }

    pub fn name(&self) -> Option<&'static str> {
        self.program.map(|program| program.name.as_str())
    }

    /// The words with which it differs from a plain run.
    pub fn options(&self) -> impl Iterator<Item = &String> {
        self.redirected_by.iter().chain(&self.narrowed_by)
    }

    /// The files and folders that it looks at.
    pub fn places(&self) -> &[String] {
        if self.paths.is_empty() { std::slice::from_ref(&self.dir) } else { &self.paths }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &String, b: &String| folder::is_within(a, b) || folder::is_within(b, a);
        let takes_other_code = (self.role.is_testing() || self.language == Language::Rust)
            && self.filters != other.filters
            && ![self, other].iter().any(|it| it.filters.is_empty());
        !takes_other_code
            && self.places().iter().any(|own| other.places().iter().any(|it| meet(own, it)))
    }

    pub fn is_whole(&self) -> bool {
        self.paths.is_empty() && self.narrowed_by.is_empty() && self.redirected_by.is_empty()
    }

    /// It takes only one rule, the project's tooling, some of a Cargo workspace, or a JavaScript
    /// suite with settings of its own.
    pub fn is_side_suite(&self) -> bool {
        let is_of_tooling = self.places().iter().all(|it| folder::is_within(it, "scripts"));
        match self.language {
            _ if self.is_own_code => true,
            _ if is_of_tooling && self.role == Role::Tests => true,
            // A wider run would bring back the tests that it skips, which may need a network.
            Language::Rust if self.narrowed_by.iter().any(|it| it.contains("--skip")) => false,
            Language::Rust => !self.narrowed_by.is_empty() && !self.takes_workspace,
            Language::Node => {
                self.role == Role::Tests
                    && self.redirected_by.iter().any(|it| !it.starts_with("--env"))
            }
            _ => false,
        }
    }

    /// It is the full run of `other` again, with other features, tags or settings.
    pub fn is_variant_of(&self, other: &Self) -> bool {
        self.name() == other.name()
            && self.places() == other.places()
            && other.narrowed_by.is_empty()
            && !self.covers(other)
    }

    /// Whether `other` would find nothing more.
    pub fn covers(&self, other: &Self) -> bool {
        (self.name(), &self.alias) == (other.name(), &other.alias)
            && (self.role == other.role || other.role == Role::E2e && self.name().is_some())
            && self.takes_the_files_of(other)
            && self.does_as_much_as(other)
    }

    fn takes_the_files_of(&self, other: &Self) -> bool {
        let reaches =
            |place: &String| self.places().iter().any(|own| folder::is_within(place, own));
        let is_in_its_project = self.dir == other.dir
            || (self.takes_workspace && other.is_member)
            || !self.paths.is_empty();
        is_in_its_project
            && other.places().iter().all(reaches)
            && !(self.role == Role::Types && self.has_no_operand && !other.paths.is_empty())
            && (self.filters.is_empty() || self.filters == other.filters)
            && self.redirected_by == other.redirected_by
    }

    fn does_as_much_as(&self, other: &Self) -> bool {
        let has_all_features = self.widened_by.iter().any(|it| *it == options::ALL_FEATURES);
        // A linter's unknown option may switch on rules, and a second run of it costs little.
        let has_its_rules = self.role.is_testing() || other.flags.is_subset(&self.flags);
        has_its_rules
            && (self.variant == other.variant || other.has_services)
            && other.widened_by.is_subset(&self.widened_by)
            && (has_all_features || other.enabled.is_subset(&self.enabled))
    }

    /// How many of its program's `widening` it has.
    pub fn width(&self) -> usize {
        self.widened_by.len()
    }
}

/// The files and folders that these operands are in. Empty if that is all of `folder`.
fn places_of(operands: &[String], folder: Folder) -> Vec<String> {
    let fixed = operands
        .iter()
        .map(|path| path.split(['*', '{']).next().unwrap_or(path).trim_end_matches("..."));
    let places: Vec<String> = fixed.filter_map(|path| folder::join(folder.dir, path)).collect();
    if places.iter().any(|it| it == folder.dir) { Vec::new() } else { places }
}
