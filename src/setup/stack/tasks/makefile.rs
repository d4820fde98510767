//! The targets of a Makefile, and the recipes of a justfile, which is laid out alike.

use regex::{Captures, NoExpand};

use super::make_conditions::Conditions;
use super::make_functions;
use super::task::{Arguments, COMPILING, Kind, Task};
use crate::setup::stack::command::{Command, Variables, line_of};
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::{pattern, shell};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
const ASSIGNMENT: &str = r"^\s*(?:export +|override +|alias +)?([\w.-]+)\s*(:*=|\?=|\+=)\s*([^#]*)";
const MAX_EXPANDED_BYTES: usize = 1 << 16;

#[derive(Clone, Default)]
struct Rule {
    targets: Vec<String>,
    needs: Vec<String>,
    /// Only a justfile has these, as in `test *flags:`. Each has its default, or what it was given.
    parameters: Vec<(String, String)>,
    lines: Vec<String>,
}

struct Makefile {
    is_just: bool,
    variables: Variables,
    rules: Vec<Rule>,
}

pub fn names(runner: &str, folder: Folder) -> Vec<String> {
    let rules =
        Makefile::read(runner, None, folder, &Variables::new()).into_iter().flat_map(|it| it.rules);
    rules.flat_map(|rule| rule.targets).collect()
}

pub fn target(runner: &str, words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let arguments = Arguments::parse(words, "-C --directory -f --file --justfile", usize::MAX);
    if let Some(dir) = arguments.values("-C --directory").first() {
        let line = pattern::without_words(&["(-C|--directory)[ =]<word>".into()], &command.line);
        return Some(Task::list([command
            .moved_to(&folder::join(folder.dir, dir)?)
            .with_line(line)]));
    }
    let mut caller = Command { title: String::new(), ..command.clone() };
    let mut targets = Vec::new();
    for operand in arguments.operands.iter().filter(|it| it.parse::<u32>().is_err()) {
        match operand.split_once('=') {
            Some((name, value)) => _ = caller.variables.insert(name.into(), value.into()),
            None => targets.push(operand.clone()),
        }
    }
    let typed_file = arguments.values("-f --file --justfile").first().copied();
    let file = Makefile::read(runner, typed_file, folder, &caller.variables)?;
    let call = |target: &String| {
        let file = typed_file.into_iter().flat_map(|file| ["-f", file]);
        caller.with_line(line_of([runner].into_iter().chain(file).chain([target.as_str()])))
    };
    let mut given = Vec::new();
    if let Some(first) = targets.first().filter(|_| file.is_just).cloned() {
        if file.rules_for(&first).iter().any(|rule| !rule.parameters.is_empty()) {
            given.extend(words.iter().skip_while(|it| **it != first).skip(1).cloned());
            targets.truncate(1);
        }
        targets.retain(|target| file.has(target) || *target == first);
    }
    let name = match &targets[..] {
        [] => file.default_target()?,
        [name] => name,
        several => return Some(Task::list(several.iter().map(call))),
    };
    if !file.has(name) {
        return Some(Task::missing(name));
    }
    let mut steps = Vec::new();
    for rule in file.rules_for(name) {
        let rule = &rule.given(&given);
        for need in &rule.needs {
            let words = shlex::split(need).unwrap_or_default();
            if let Some((name, arguments)) = words.split_first()
                && file.rules.iter().any(|rule| rule.targets.contains(name))
            {
                let arguments = arguments.iter().map(|it| rule.value_of(it).unwrap_or(it));
                let arguments = line_of(arguments.filter(|it| !it.is_empty()));
                steps.push(caller.with_line(format!("{} {arguments}", call(name).line).trim_end()));
            }
        }
        let mut inner = caller.clone();
        inner.variables.extend(
            file.variables.iter().map(|(name, value)| (name.clone(), file.expand(value, rule))),
        );
        inner.variables.retain(|_, value| !value.contains('$'));
        let lines: Vec<String> = rule.lines.iter().map(|line| file.expand(line, rule)).collect();
        if lines.first().is_some_and(|line| line.starts_with("#!")) {
            steps.extend(shell::commands(&lines.join("\n"), &inner));
            continue;
        }
        for line in lines.iter().flat_map(|line| line.lines()) {
            let script = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
            let may_fail = inner.may_fail || line[..line.len() - script.len()].contains('-');
            steps.extend(shell::commands(
                &script.replace("$$", "$"),
                &Command { may_fail, ..inner.clone() },
            ));
        }
    }
    let lines: Vec<String> = file.rules_for(name).into_iter().flat_map(|rule| rule.lines).collect();
    let says = |words: String| lines.iter().any(|line| line.contains(&words));
    let only_compiles = says(format!("-o {name}")) && !says(format!("./{name}"));
    Some(Task::new(if only_compiles { COMPILING } else { name }, Kind::Recipe, steps))
}

impl Rule {
    /// The last parameter takes all that is left.
    fn given(mut self, arguments: &[String]) -> Self {
        let last = self.parameters.len().saturating_sub(1);
        for (position, (_, value)) in self.parameters.iter_mut().enumerate().take(arguments.len()) {
            let end = if position == last { arguments.len() } else { position + 1 };
            *value = arguments[position..end].join(" ");
        }
        self
    }

    fn value_of(&self, parameter: &str) -> Option<&String> {
        self.parameters.iter().find(|it| it.0 == parameter).map(|it| &it.1)
    }
}

impl Makefile {
    fn read(runner: &str, typed: Option<&str>, folder: Folder, given: &Variables) -> Option<Self> {
        let is_just = runner == "just";
        let usual = if is_just { JUSTFILES } else { MAKEFILES };
        let text = typed.into_iter().chain(usual).find_map(|file| folder.read(file))?;
        let text = pattern::regex(r#"^(?:-?include|import\??) +['"]?([\w./-]+).*"#)
            .replace_all(&text, |found: &Captures| folder.read(&found[1]).unwrap_or_default());
        let text = pattern::regex(r"^\[(windows|macos)\]\n.*\n([ \t].*\n)*").replace_all(&text, "");
        let text = pattern::regex(r"\\\n\s*").replace_all(&text, " ");
        let one_line = |found: &Captures| found[0].replace('\n', " ");
        let text = pattern::regex(r"^\w.*: \(\n[^)]*\)").replace_all(&text, one_line);
        let mut file = Self { is_just, variables: given.clone(), rules: Vec::new() };
        let mut lines = text.lines();
        let mut conditions = Conditions::default();
        while let Some(line) = lines.next() {
            let is_directive = !is_just && conditions.follow(line, |text| file.known_value(text));
            if is_directive || conditions.is_skipping() {
                continue;
            }
            let is_recipe = line.starts_with('\t') || (is_just && line.starts_with(' '));
            if let Some(name) = pattern::capture(r"^define +([\w-]+)", line) {
                let body: Vec<&str> =
                    lines.by_ref().take_while(|it| !it.starts_with("endef")).collect();
                file.variables.insert(name.into(), body.join("\n"));
            } else if is_recipe
                && !line.trim_start().starts_with("override ")
                && let Some(rule) = file.rules.last_mut()
            {
                rule.lines.push(line.trim().to_owned());
            } else if let Some(found) = pattern::regex(ASSIGNMENT).captures(line) {
                let replaces =
                    found[2].trim_start_matches(':') == "=" && !found[3].contains(&found[1]);
                if replaces && !conditions.is_in_doubt() && !given.contains_key(&found[1]) {
                    file.variables.remove(&found[1]);
                }
                file.assign(line, &found);
            } else if !pattern::is_match(r"^\s*(#|\[|set )", line) {
                file.add_rule(line);
            }
        }
        Some(file)
    }

    /// A variable that nothing sets is empty, as it is to make. What a function gives is unknown.
    fn known_value(&self, text: &str) -> Option<String> {
        let expanded = self.expand(text, &Rule::default());
        let value = pattern::regex(r"\$\{\w+\}").replace_all(&expanded, "");
        (!value.contains('$')).then(|| value.trim().to_owned())
    }

    /// The first value stands, since a later one is in the other branch of a doubtful condition.
    fn assign(&mut self, line: &str, found: &Captures) {
        let name = found[1].to_owned();
        let value = found[3].replace(&format!("$({name})"), "");
        let value = value.trim();
        if line.starts_with("alias ") {
            self.rules.push(Rule {
                targets: vec![name],
                needs: vec![value.into()],
                ..Rule::default()
            });
        } else if self.is_just {
            let literal = pattern::capture(r#"^['"]([^'"]*)['"]$"#, value);
            self.variables.extend(literal.map(|value| (name, value.to_owned())));
        } else if &found[2] == "+=" {
            self.variables.entry(name).or_default().extend([" ", value]);
        } else {
            self.variables.entry(name).or_insert_with(|| value.to_owned());
        }
    }

    fn add_rule(&mut self, line: &str) {
        let line = self.expand(line.split('#').next().unwrap_or(line), &Rule::default());
        let Some(found) =
            pattern::regex(r#"^((?:"[^"]*"|'[^']*'|[^:])+):+([^;]*);?(.*)"#).captures(&line)
        else {
            return;
        };
        if found[2].contains('=') && !self.is_just {
            return;
        }
        let mut rule = Rule {
            targets: shlex::split(found[1].trim_start_matches('@')).unwrap_or_default(),
            ..Rule::default()
        };
        // In a justfile, `(name a b)` gives arguments to what it needs.
        let needs = pattern::capture_all(r"(\([^()]*\)|[^\s()&|]+)", &found[2]);
        rule.needs = needs.iter().map(|it| it.trim_matches(['(', ')']).to_owned()).collect();
        rule.lines.extend(Some(found[3].to_owned()).filter(|it| !it.is_empty()));
        if self.is_just && !rule.targets.is_empty() {
            for parameter in rule.targets.split_off(1) {
                let (name, default) = parameter.split_once('=').unwrap_or((&parameter, ""));
                let default = self.variables.get(default).map_or(default, String::as_str);
                rule.parameters
                    .push((name.trim_start_matches(['*', '+', '$']).into(), default.into()));
            }
        }
        self.rules.push(rule);
    }

    fn has(&self, target: &String) -> bool {
        !self.rules_for(target).is_empty()
    }

    /// Its own rules, or else the pattern that fits it, with the names that make gives their recipes.
    fn rules_for(&self, target: &String) -> Vec<Rule> {
        let stem_in = |rule: &Rule| {
            let (start, end) = rule.targets.first()?.split_once('%')?;
            Some(target.strip_circumfix(start, end)?.to_owned())
        };
        let mut rules: Vec<Rule> =
            self.rules.iter().filter(|it| it.targets.contains(target)).cloned().collect();
        if rules.is_empty() {
            let patterns = self.rules.iter().filter(|it| stem_in(it).is_some());
            rules.extend(patterns.min_by_key(|it| stem_in(it).map(|stem| stem.len())).cloned());
        }
        for rule in rules.iter_mut().filter(|_| !self.is_just) {
            let stem = stem_in(rule).unwrap_or_default();
            for line in &mut rule.lines {
                let with_stem =
                    pattern::regex(r"\$\*|\$[({]@:\S*?%=%[)}]").replace_all(line, NoExpand(&stem));
                *line = with_stem.replace("$@", target);
            }
        }
        rules
    }

    fn default_target(&self) -> Option<&String> {
        let mut targets = self.rules.iter().flat_map(|rule| &rule.targets);
        self.variables.get(".DEFAULT_GOAL").or_else(|| targets.find(|it| !it.starts_with('.')))
    }

    /// What is left over is, to the shell, an unknown variable or command.
    fn expand(&self, text: &str, rule: &Rule) -> String {
        let reference =
            if self.is_just { r"\{\{\s*(.*?)\s*\}\}" } else { r"\$\$|\$[({]([\w.-]+)[)}]" };
        let mut text = text.to_owned();
        for _ in 0..6 {
            let expanded = pattern::regex(reference).replace_all(&text, |found: &Captures| {
                let Some(name) = found.get(1).map(|name| name.as_str()) else {
                    return "$$".to_owned();
                };
                let value = rule.value_of(name).or(self.variables.get(name)).cloned();
                value.unwrap_or_else(|| {
                    if name == "CURDIR" {
                        ".".into()
                    } else if name.starts_with("if ") {
                        "${options}".into()
                    } else {
                        format!("${{{}}}", pattern::regex(r"\W").replace_all(name, "_"))
                    }
                })
            });
            if expanded == text || expanded.len() > MAX_EXPANDED_BYTES {
                break;
            }
            text = expanded.into_owned();
        }
        let text = make_functions::worked_out(&text);
        // The colon and sign in `$(SOURCES:.c=.o)` would be read as a rule's or an assignment's.
        let text =
            pattern::regex(r"\$[({]\w+:[^=(){}]*=[^(){}]*[)}]").replace_all(&text, "$${files}");
        // What `$(or ...)` tries first is for a person to pass in.
        let text = pattern::regex(r"\$\(or .*,([^,()]*)\)").replace_all(&text, "$1");
        // One round of a loop shows what it runs.
        let text = pattern::regex(r"\$\(foreach \w+,[^,]*,").replace_all(&text, "(");
        pattern::regex(
            r"\$\((shell|call|info|warning|error|wildcard|if|filter\S*|\w*subst|add\w+fix|basename|notdir) ",
        )
        .replace_all(&text, "$$(: ")
        .into_owned()
    }
}
