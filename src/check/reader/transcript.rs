//! The output as one tool's description sees it: its scopes, failures and test names.

use std::collections::BTreeMap;

use super::detail::one_line;
use super::failure::{Failure, FailureKind};
use super::fingerprint::manner;
use super::format::{Format, IdPart};
use super::pattern::{Pattern, group};
use super::place::{Place, Project};
use super::rule::{Block, Rule};
use crate::text::squeeze;

pub struct Transcript<'a> {
    pub format: &'static Format,
    pub output: &'a str,
    pub project: &'a Project<'a>,
    pub scopes: Vec<ScopeLine<'a>>,
}

pub struct ScopeLine<'a> {
    pub offset: usize,
    pub name: &'a str,
    pub failed: bool,
    pub finished: bool,
}

impl<'a> Transcript<'a> {
    pub fn new(format: &'static Format, output: &'a str, project: &'a Project) -> Self {
        let lines = format.scope.iter().flat_map(|scope| scope.line.matches(output));
        let scopes = lines
            .map(|line| ScopeLine {
                offset: line.get_match().start(),
                name: group(&line, "scope"),
                failed: line.name("failed").is_some(),
                finished: line.name("finished").is_some(),
            })
            .collect();
        Self { format, output, project, scopes }
    }

    pub fn says(&self, pattern: &Option<Pattern>) -> bool {
        pattern.as_ref().is_some_and(|pattern| pattern.is_in(self.output))
    }

    pub fn scopes_close(&self) -> bool {
        self.format.scope.as_ref().is_some_and(|scope| scope.closes)
    }

    /// The identities of the tests whose lines match.
    pub fn ids(&self, line: &Option<Pattern>) -> Vec<String> {
        let lines = line.iter().flat_map(|line| line.matches(self.output));
        lines
            .map(|line| {
                let name = test_name(group(&line, "class"), group(&line, "name"));
                self.test_id(line.get_match().start(), group(&line, "file"), &name)
            })
            .collect()
    }

    /// Each failure with its offset in the output, in that order.
    pub fn failures(&self) -> Vec<(usize, Failure)> {
        let mut taken: BTreeMap<usize, (usize, Failure)> = BTreeMap::new();
        for rule in &self.format.rules {
            for block in rule.blocks(self.output) {
                let before = taken.range(..=block.span.start).next_back();
                if before.is_none_or(|(_, (end, _))| *end <= block.span.start) {
                    taken.insert(block.span.start, (block.span.end, self.failure(rule, &block)));
                }
            }
        }
        taken.into_iter().map(|(start, (_, failure))| (start, failure)).collect()
    }

    fn failure(&self, rule: &Rule, block: &Block) -> Failure {
        let body = self.project.relative(&block.body);
        let frames = self.frames(&body);
        let file = self.own_file(block);
        let frame = if self.format.innermost_last { frames.last() } else { frames.first() };
        let declared = [block.group("path"), &file]
            .into_iter()
            .find_map(|path| self.project.place(path, block.group("line")));
        let place = frame.cloned().or(declared).map(|place| self.located(place, block));
        let own = [&file].into_iter().chain(place.iter().map(|place| &place.path));
        let mut paths: Vec<String> = own.filter(|path| !path.is_empty()).cloned().collect();
        for path in self.project.mentions(&body) {
            paths.push(self.located(Place { path, line: None }, block).path);
        }

        let tidy = rule.tidy.as_ref().unwrap_or(&self.format.tidy);
        let message = tidy
            .iter()
            .fold(body, |text, (pattern, replacement)| pattern.replace_in(text, replacement));
        let path = place.as_ref().map_or("", |place| &place.path);
        let mut name = test_name(block.group("class"), block.group("name"));
        name = squeeze(&self.project.relative(&name));
        // Node names a failed file as if it were a test.
        if name == self.project.path(block.group("path")) {
            name.clear();
        }
        let test = if rule.kind == FailureKind::Test {
            let outermost = frames.first().filter(|_| file.is_empty());
            let file = outermost.map_or(&file, |frame| &frame.path);
            self.test_id(
                block.span.start,
                file,
                &test_name(block.group("class"), block.group("name")),
            )
        } else {
            let headline = one_line(message.trim_start().lines().next().unwrap_or_default());
            self.stable(&[path, &name, &headline], ": ")
        };
        // The place is the fault's, so the name has to say where the test is.
        if rule.kind == FailureKind::Test && !file.is_empty() && file != path {
            name = format!("{file}{}{name}", self.format.id_separator);
        }
        let case = block.group("case");
        Failure {
            kind: rule.kind,
            id: self.stable(&[&test, case], " "),
            test,
            name: squeeze(&format!("{name} {case}")),
            place,
            detail: one_line(&message),
            manner: manner(&message),
            paths,
            package: String::new(),
            is_counted_again: block.has("again"),
        }
    }

    /// The places in the project that the first successful `place` pattern finds.
    fn frames(&self, body: &str) -> Vec<Place> {
        let frames_of = |pattern: &Pattern| -> Vec<Place> {
            let places = pattern.matches(body).filter_map(|frame| {
                self.project.place(group(&frame, "path"), group(&frame, "line"))
            });
            places.filter(Place::is_in_project).collect()
        };
        self.format
            .place
            .iter()
            .map(frames_of)
            .find(|frames| !frames.is_empty())
            .unwrap_or_default()
    }

    fn own_file(&self, block: &Block) -> String {
        let scope_is_file = self.format.scope.as_ref().is_some_and(|scope| scope.is_file);
        self.project.path(match block.group("file") {
            "" if scope_is_file => self.scope_at(block.span.start),
            file => file,
        })
    }

    /// Go and the JVM print a file's name without its folder.
    fn located(&self, place: Place, block: &Block) -> Place {
        let own = self.own_file(block);
        // In a stack frame, the part before a space looks like a function's name.
        let found = if own.ends_with(&format!(" {}", place.path)) {
            Some(own)
        } else if place.path.contains('/') {
            None
        } else if self.scopes_close() {
            self.project.in_package(self.scope_at(block.span.start), &place.path)
        } else if place.is_jvm_source() {
            self.project.beside_class(block.group("class"), &place.path)
        } else {
            None
        };
        Place { path: found.unwrap_or(place.path), line: place.line }
    }

    fn scope_at(&self, offset: usize) -> &str {
        let next = self.scopes.partition_point(|scope| scope.offset < offset);
        let index = if self.scopes_close() { Some(next) } else { next.checked_sub(1) };
        index.and_then(|index| self.scopes.get(index)).map_or("", |scope| scope.name)
    }

    fn test_id(&self, offset: usize, file: &str, name: &str) -> String {
        let qualifier = match self.format.qualified_by {
            Some(IdPart::Scope) => self.scope_at(offset),
            Some(IdPart::File) => file,
            None => "",
        };
        let parts = [self.project.path(qualifier), self.project.relative(name)];
        self.stable(&[&parts[0], &parts[1]], &self.format.id_separator)
    }

    fn stable(&self, parts: &[&str], separator: &str) -> String {
        let parts: Vec<&str> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
        let unstable = self.format.unstable.iter();
        squeeze(&unstable.fold(parts.join(separator), |id, unstable| unstable.replace_in(id, "")))
    }
}

fn test_name(class: &str, name: &str) -> String {
    if class.is_empty() { name.to_owned() } else { format!("{class} > {name}") }
}
