//! The environments of tox, from its INI or TOML settings.

use std::collections::BTreeMap;

use regex::{Captures, NoExpand};
use serde_json::Value;

use super::task::{Arguments, Kind, Task};
use crate::setup::stack::command::{Command, line_of};
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::program::Language;
use crate::setup::stack::{pattern, shell};

const BASE: &str = "testenv";
const POSARGS: &str = r#""?\{posargs(:(?:[^{}]|\{[^{}]*\})*)?\}"?"#;
const MAX_ENVIRONMENTS: usize = 200;

/// Each value by its section and key. A key has no underscores, since tox takes both spellings.
#[derive(Default)]
struct Settings(BTreeMap<(String, String), String>);

pub fn is_set_up(folder: Folder) -> bool {
    Settings::read(folder).is_some()
}

pub fn environment(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let mut settings = Settings::read(folder)?;
    let arguments = Arguments::parse(words, "-e -f -m -c --installpkg", usize::MAX);
    if arguments.has("--notest -n -l -a --version") {
        return Some(Task::list([]));
    }
    let passed_on = line_of(&arguments.rest);
    let commands = settings.0.iter_mut().filter(|it| it.0.1 == "commands" && !passed_on.is_empty());
    for (_, text) in commands {
        *text = pattern::regex(POSARGS).replace_all(text, NoExpand(&passed_on)).into_owned();
    }
    let mut typed = arguments.values("-e");
    typed.extend(pattern::capture(r" -e(\w\S*)", &command.line));
    if typed.is_empty() {
        typed.extend(command.variables.get("TOXENV").map(String::as_str));
    }
    let mut chosen: Vec<String> = typed.into_iter().flat_map(environment_names).collect();
    for label in arguments.values("-m") {
        let listed = format!(r"^{}\s*=(.*)", regex::escape(label));
        let listed = pattern::capture(&listed, settings.get("tox", "labels").unwrap_or_default());
        chosen.extend(listed.into_iter().flat_map(environment_names));
    }
    if chosen.is_empty() {
        let mut all = settings.default_environments();
        if arguments.has("-f -m") {
            all.extend(
                settings.0.keys().filter_map(|it| Some(it.0.strip_prefix("testenv:")?.to_owned())),
            );
        }
        all.retain(|name| arguments.values("-f").iter().all(|factor| has_factors(name, factor)));
        all.retain(|name| {
            arguments
                .values("-m")
                .iter()
                .all(|label| name.contains(label) || settings.of(name, "labels").contains(label))
        });
        chosen = if all.is_empty() { vec!["py".into()] } else { all };
    }
    let [name] = &chosen[..] else {
        // Many differ only in the version of Python.
        chosen.sort_by_cached_key(|name| settings.of(name, "commands"));
        chosen.dedup_by_key(|name| settings.of(name, "commands"));
        let call = |name: &String| format!("{} -- {passed_on}", line_of(["tox", "-e", name]));
        return Some(Task::list(
            chosen.iter().map(|name| command.with_line(call(name).trim_end_matches(" -- "))),
        ));
    };
    let dir = folder::join(folder.dir, settings.of(name, "changedir").trim());
    let mut caller = command
        .moved_to(dir.as_deref().filter(|it| folder.files.at(it).exists()).unwrap_or(folder.dir));
    caller.may_fail |= settings.of(name, "ignore_outcome").trim().eq_ignore_ascii_case("true");
    let options = [("extras", "extra"), ("dependency_groups", "group")].map(|(key, option)| {
        let listed = settings.of(name, key);
        let names = pattern::capture_all(r"(?:^|[\s,])([\w-]+)", &listed).into_iter();
        names.map(|it| format!(" --{option} {it}")).collect::<String>()
    });
    caller.install = format!("pip install{}", options.concat());
    let set = settings.of(name, "setenv");
    let set = set.lines().filter_map(|line| line.split_once('=')).filter(|it| !it.1.contains('$'));
    // `{toxinidir}` has become `.`, which means another folder after `changedir`.
    let set = set.filter(|it| caller.dir == folder.dir || !it.1.contains('.'));
    let set: Vec<_> =
        set.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect();
    caller.exported.extend(set.clone());
    caller.variables.extend(set);
    let script = pattern::regex(r"^- *(.*)")
        .replace_all(&settings.of(name, "commands"), "$1 || true")
        .into_owned();
    Some(
        Task::new(name, Kind::Recipe, shell::commands(&script, &caller))
            .launched_as(Language::Python),
    )
}

impl Settings {
    fn read(folder: Folder) -> Option<Self> {
        let pyproject = folder.document("pyproject.toml");
        let embedded = &pyproject["tool"]["tox"];
        let ini = folder.read("tox.ini").or_else(|| folder::scalar(&embedded["legacy_tox_ini"]));
        let ini =
            ini.or_else(|| folder.read("setup.cfg").filter(|text| text.contains("[tox:tox]")));
        let own = folder.document("tox.toml");
        let toml = [&*own, embedded].into_iter().find(|it| it.is_object());
        ini.map(|text| Self::from_ini(&text)).or_else(|| toml.map(Self::from_toml))
    }

    fn from_ini(text: &str) -> Self {
        let mut settings = Self::default();
        let mut sections = Vec::new();
        let mut key = String::new();
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            let mut value = line.trim();
            if let Some(heading) = pattern::capture(r"^\[(.*)\]", line) {
                sections = expand_braces(&heading.replace("tox:tox", "tox"));
                continue;
            } else if let Some((name, first)) =
                line.split_once('=').filter(|_| !line.starts_with([' ', '\t']))
            {
                key = name.trim().replace('_', "");
                value = first.trim();
            }
            for section in &sections {
                settings.0.entry((section.clone(), key.clone())).or_default().extend([value, "\n"]);
            }
        }
        settings
    }

    fn from_toml(tox: &Value) -> Self {
        let mut settings = Self::default();
        let named =
            folder::entries(&tox["env"]).map(|(name, table)| (format!("{BASE}:{name}"), table));
        for (section, table) in
            named.chain([("tox".into(), tox), (BASE.into(), &tox["env_run_base"])])
        {
            for (key, value) in folder::entries(table) {
                let words = |command: &Value| {
                    let each = folder::items(command)
                        .iter()
                        .flat_map(|it| folder::strings(it.get("default").unwrap_or(it)));
                    if command.is_array() {
                        line_of(each).replace('\'', "\"")
                    } else {
                        each.collect()
                    }
                };
                let mut lines: Vec<String> = folder::items(value).iter().map(words).collect();
                lines.extend(
                    folder::entries(value)
                        .filter_map(|(name, it)| Some(format!("{name}={}", it.as_str()?))),
                );
                settings.0.insert((section.clone(), key.replace('_', "")), lines.join("\n"));
            }
        }
        settings
    }

    fn get(&self, section: &str, key: &str) -> Option<&str> {
        self.0.get(&(section.to_owned(), key.replace('_', ""))).map(String::as_str)
    }

    fn default_environments(&self) -> Vec<String> {
        let mut names = environment_names(self.get("tox", "envlist").unwrap_or_default());
        names.truncate(MAX_ENVIRONMENTS);
        names
    }

    /// A setting as it is for one environment.
    fn of(&self, name: &str, key: &str) -> String {
        let own = |name: &str, key: &str| self.get(&format!("{BASE}:{name}"), key);
        let inherited = || own(own(name, "base")?.trim().trim_start_matches("testenv:"), key);
        let value = own(name, key).or_else(inherited).or_else(|| self.get(BASE, key));
        let with_sections = |text: &str| {
            let value_of = |found: &Captures| {
                self.get(&found[1], &found[2]).unwrap_or_default().trim().to_owned()
            };
            pattern::regex(r"\{\[([^\]]+)\](\w+)\}").replace_all(text, value_of).into_owned()
        };
        let value = with_sections(&with_sections(value.unwrap_or_default()));
        let mut text = String::new();
        for line in value.lines() {
            let condition = pattern::capture(r"^([\w!{},.-]+):\s", line);
            if condition
                .is_none_or(|it| environment_names(it).iter().any(|it| has_factors(name, it)))
            {
                text.extend([line[condition.map_or(0, |it| it.len() + 1)..].trim(), "\n"]);
            }
        }
        let text = pattern::regex(r"\\(\n|\z)").replace_all(&text, " ");
        let variables = if key != "setenv" && text.contains("{env:") {
            self.of(name, "setenv")
        } else {
            String::new()
        };
        let text =
            pattern::regex(r"\{env:(\w+)(:[^{}]*)?\}").replace_all(&text, |found: &Captures| {
                let mut set = variables.lines().filter_map(|line| line.split_once('='));
                let value = set.rfind(|it| it.0.trim() == &found[1]);
                value.map_or(&found[0], |it| it.1.trim()).to_owned()
            });
        // The second pass is for one substitution inside another.
        substitute(&substitute(&text))
    }
}

fn substitute(text: &str) -> String {
    let replaced =
        pattern::regex(r"\{(\w+|/|:)(?::([^{}]*))?\}").replace_all(text, |found: &Captures| {
            let argument = found.get(2).map_or("", |it| it.as_str());
            match found[1].replace('_', "").as_str() {
                "posargs" => argument.to_owned(),
                "env" => argument.split_once(':').map_or("", |(_, default)| default).to_owned(),
                "tty" => String::new(),
                "toxinidir" | "toxroot" => ".".to_owned(),
                "envpython" => "python".to_owned(),
                sign @ ("/" | ":") => sign.to_owned(),
                unknown => format!("${unknown}"),
            }
        });
    replaced.into_owned()
}

fn has_factors(name: &str, factors: &str) -> bool {
    let has = |factor: &str| name.split('-').any(|it| it == factor);
    factors
        .split('-')
        .all(|factor| factor.strip_prefix('!').map_or_else(|| has(factor), |it| !has(it)))
}

fn environment_names(list: &str) -> Vec<String> {
    let list = pattern::regex("#.*").replace_all(list, "");
    pattern::capture_all(r"((?:\{[^}]*\}|[^\s,])+)", &list)
        .into_iter()
        .flat_map(expand_braces)
        .collect()
}

fn expand_braces(name: &str) -> Vec<String> {
    let Some(found) = pattern::regex(r"^([^{]*)\{([^}]*)\}(.*)").captures(name) else {
        return vec![name.to_owned()];
    };
    let endings = expand_braces(&found[3]);
    let starts = found[2].split(',').map(|choice| format!("{}{}", &found[1], choice.trim()));
    starts
        .flat_map(|start| endings.iter().map(move |end| format!("{start}{end}")))
        .take(MAX_ENVIRONMENTS)
        .collect()
}
