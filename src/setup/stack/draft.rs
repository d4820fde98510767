//! The checks for the stacks found: commands for each folder, and one set of guards for each preset.

use super::detect::Stack;
use super::policy_text::Draft;
use super::preset::{self, Bound, Guard, Preset};
use super::recipes::Recipes;
use super::{clue, suite};
use crate::policy::Patterns;

pub fn checks(stacks: &[Stack]) -> Vec<Draft> {
    let mut presets: Vec<&Preset> = Vec::new();
    for stack in stacks {
        if !presets.iter().any(|it| it.name == stack.preset.name) {
            presets.push(stack.preset);
        }
    }
    let mut drafts = commands(stacks);
    for preset in presets {
        let members: Vec<&Stack> =
            (stacks.iter()).filter(|stack| stack.preset.name == preset.name).collect();
        drafts.extend(suite_guards(preset, &members));
        let setup_guard = |guard| setup_guard(guard, &members, stacks);
        drafts.extend(preset.guard.iter().filter_map(setup_guard));
    }
    drafts
}

fn commands(stacks: &[Stack]) -> Vec<Draft> {
    let (mut suites, mut parallel_lints, mut lone_lints) = (Vec::new(), Vec::new(), Vec::new());
    for stack in stacks {
        let Some(runner) = stack.runner else { continue };
        let suite = command(stack, "tests", &runner.tests, stacks);
        suites.push(match stack.passed_over {
            Some(wrapper) => suite.about(&format!(
                "There is also `{} test`. If that does more than this, run it instead.",
                wrapper.name
            )),
            None => suite,
        });
        for lint in stack.lints() {
            let run = format!("{}{}", runner.prefix, lint.run);
            let draft = command(stack, &lint.name, &run, stacks);
            match lint.parallel {
                true => parallel_lints.push(draft.with("parallel", true)),
                false => lone_lints.push(draft),
            }
        }
    }
    // Two suites may share a database or a port, so only the last runs beside the linters.
    let last = suites.pop_if(|_| !parallel_lints.is_empty());
    suites.extend(last.map(|suite| suite.with("parallel", true)));
    [suites, parallel_lints, lone_lints].into_iter().flatten().collect()
}

fn command(stack: &Stack, name: &str, run: &str, stacks: &[Stack]) -> Draft {
    let (preset, dir) = (&stack.preset.name, stack.folder.prefix.trim_end_matches('/'));
    if stack.folder.is_root() {
        return Draft::new(preset, name).with("run", run.trim());
    }
    let neighbours = (stacks.iter())
        .filter(|other| other.runner.is_some() && other.folder.prefix == stack.folder.prefix);
    let name = match neighbours.count() {
        1 => format!("{dir}-{name}"),
        _ => format!("{dir}-{preset}-{name}"),
    };
    let draft = Draft::new(preset, &name).with("run", run.trim()).with("dir", dir);
    match stack.workspace() {
        whole if whole.is_root() => draft,
        folder => draft.with("paths", vec![folder.place("./")]),
    }
}

fn suite_guards(preset: &Preset, members: &[&Stack]) -> Vec<Draft> {
    let suite = &preset.suite;
    if suite.files.is_empty() {
        return Vec::new();
    }
    let tests = placed(members, |stack| suite::patterns(preset, stack.folder));
    let helpers = placed(members, |_| suite.helpers.clone());
    let data = placed(members, |_| suite.data.clone());
    let except = suite::excluding(&suite.except);
    let counted = [tests.clone(), except.clone()].concat();
    let searched = [union(&tests, &helpers), except].concat();
    let edited = match suite.inline {
        true => data,
        false => union(&union(&tests, &helpers), &data),
    };
    let guard = |name, about| Draft::new(&preset.name, name).about(about);
    vec![
        guard("skips", "No new skip or focus marker.")
            .counting(&suite.skip, &searched, Bound::Max)
            .with("code_only", true),
        guard("test-count", "No fewer tests. They may move within `paths`.")
            .counting(&suite.test, &counted, Bound::Min)
            .with("code_only", true),
        guard("assertions", "No fewer assertions. One in a comment does not count.")
            .counting(&suite.assertion, &searched, Bound::Min)
            .with("code_only", true),
        guard(
            "test-edits",
            "An edit to an existing test or lint setting is reported to you, not blocked.",
        )
        .with("protect", edited)
        .with("allow_new", true)
        .with("level", "warn"),
    ]
}

/// Leaves out what `wide` already covers, to keep the policy short.
fn union(narrow: &[String], wide: &[String]) -> Vec<String> {
    let covers = |pattern: &str| {
        Patterns::parse(wide, false).is_ok_and(|wide| wide.matches(pattern.as_bytes()))
    };
    let kept = narrow.iter().filter(|pattern| !covers(pattern));
    kept.chain(wide).cloned().collect()
}

fn setup_guard(guard: &Guard, members: &[&Stack], stacks: &[Stack]) -> Option<Draft> {
    let members: Vec<&Stack> = (members.iter().copied())
        .filter(|stack| clue::allow(&guard.when, stack.preset, stack.folder))
        .collect();
    let draft = Draft::new(&members.first()?.preset.name, &guard.name).about(&guard.about);
    let draft = if guard.grep.is_empty() {
        let protect = placed(&members, |stack| protected(guard, stack, stacks));
        draft.with("protect", protect).flag("allow_new", guard.allow_new)
    } else {
        let mut paths = placed(&members, |_| guard.paths.clone());
        paths.extend(suite::excluding(&guard.except));
        (draft.counting(&guard.grep, &paths, guard.bound)).flag("code_only", !guard.in_comments)
    };
    Some(if guard.warn { draft.with("level", "warn") } else { draft })
}

fn protected(guard: &Guard, stack: &Stack, stacks: &[Stack]) -> Vec<String> {
    let folder = stack.folder;
    let recipes = Recipes::read(&stack.preset.recipes, folder).filter(|_| guard.with_recipes);
    let Some(recipes) = recipes else {
        return guard.protect.clone();
    };
    let lint_clues = stack.lints().into_iter().flat_map(|lint| &lint.when);
    let names: Vec<&str> = (stack.preset.found_by.iter().chain(lint_clues))
        .filter_map(|clue| clue.recipe.as_deref())
        .collect();
    // A script that holds tests must stay open to new ones.
    let is_test = |file: &str| {
        let text = folder.read(file).unwrap_or_default();
        (stacks.iter().map(|stack| &stack.preset.suite)).any(|suite| {
            folder.matching(&suite.files.concat()).any(|it| it == file)
                && preset::regex(&suite.test.join("|")).is_match(&text)
        })
    };
    let whole_file = format!("./{}", recipes.file);
    let mut patterns = recipes.patterns_behind(&names, folder, is_test);
    patterns.extend(guard.protect.iter().filter(|it| **it != whole_file).cloned());
    patterns
}

/// Each stack's patterns, as the policy at the root spells them.
fn placed(stacks: &[&Stack], patterns: impl Fn(&Stack) -> Vec<String>) -> Vec<String> {
    let mut all = Vec::new();
    for stack in stacks {
        for pattern in patterns(stack) {
            let is_implied = !pattern.contains('/') && all.contains(&pattern);
            let pattern = stack.folder.place(&pattern);
            if !is_implied && !all.contains(&pattern) {
                all.push(pattern);
            }
        }
    }
    all
}
