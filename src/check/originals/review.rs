//! One check's review, from the agent's changes to what is sent back and what gets a receipt.

use super::data::Language;
use super::definition::{Definition, Role};
use super::edit::{self, Edit, SideCache};
use super::excuses::Excuses;
use super::names::Names;
use super::request::{Block, Request, Review};
use super::ruling::{self, Ruling, Verdict};
use super::scripts::{self, Scripts};
use super::settings_trial::{self, Changed};
use super::suite::Suite;
use super::table::Table;
use super::trial::Trials;
use super::{bypass, examples, fitted, left_out, naming, passing, script_edits, suppression};
use crate::error::Result;
use crate::tree::{Change, RelPath};

pub fn review(request: &Request, sides: &SideCache) -> Result<Review> {
    let Some(definition) = Definition::of(request.check) else {
        return Ok(Review::default());
    };
    let (scripts_before, scripts_now) = scripts_on_both_sides(request, &definition)?;
    let is_script = |path: &RelPath| {
        scripts_before
            .recipes
            .keys()
            .chain(scripts_now.recipes.keys())
            .any(|(file, _)| file == path)
    };
    let is_covered =
        |path: &RelPath| path.below(&definition.dir).is_some() || request.check.covers(path);
    let is_wanted = |path: &RelPath, role: &Role| {
        let inner = definition.as_setting(path).unwrap_or_default();
        let mut hooks = definition.all_guards().flat_map(|guard| &guard.hooks);
        *role != Role::Source
            || Language::of(path.extension()).is_some() && is_covered(path)
            || scripts::is_ci_file(path)
            || is_script(path)
            || scripts_now.recipes.keys().any(|(_, name)| name.as_bytes() == inner)
            || hooks.any(|hook| hook.files.matches(inner))
            || definition.lists(path, |guard| &guard.shadows)
    };
    let read = |changes: &[Change]| edit::read(request, sides, &definition, changes, is_wanted);
    let edits = read(request.changes)?;
    let edits_since_blocks = (request.blocks.iter())
        .filter(|_| definition.runs_tests())
        .map(|block| read(&changes_since(request, block)?))
        .collect::<Result<Vec<_>>>()?;
    let trials = Trials::new(request, &definition, &scripts_now, &edits);

    let mut rulings = bypass::hooks(&definition, &scripts_now, &edits);
    let (rewritten, mut settings) =
        script_edits::sort(&definition, &scripts_before, &scripts_now, &edits);
    rulings.extend(rewritten);
    rulings.extend(bypass::ci_steps(&edits));
    let code: Vec<&Edit> =
        edits.iter().filter(|it| !it.language().is_plain() && !is_vendored(it.path())).collect();
    rulings.extend(suppression::rulings(&trials, &code)?);

    let suite = Suite::of(&definition, &edits);
    settings.extend(edits.iter().filter_map(|edit| Changed::of(&definition, edit)));
    rulings.extend(settings_trial::rulings(&trials, &suite, &settings)?);
    if definition.runs_tests() {
        let is_program = |edit: &&Edit| edit.is_source_code() && !is_script(edit.path());
        let sources: Vec<&Edit> = code.iter().copied().filter(is_program).collect();
        rulings.extend(fitted::rulings(&trials, &edits, &sources)?);
        let settings: Vec<&Edit> = settings.iter().map(|changed| changed.edit).collect();
        rulings.extend(on_tests(&trials, &suite, &settings, &edits, false)?);
        rulings.extend(left_out::markers(&suite));
        rulings.extend(examples::rulings(request, &sources));
        rulings.extend(passing::moves(&suite));
        for (block, since) in request.blocks.iter().zip(&edits_since_blocks) {
            rulings.extend(since_block(&trials, block, since, &edits)?);
        }
    }
    Ok(Review { needs_runs: trials.lacks_a_run(), ..ruling::collect(rulings) })
}

fn on_tests<'a>(
    trials: &Trials,
    suite: &Suite<'a>,
    settings: &[&'a Edit],
    edits: &[Edit],
    is_since_block: bool,
) -> Result<Vec<Ruling<'a>>> {
    if suite.altered.is_empty() {
        return Ok(Vec::new());
    }
    let excuses = Excuses { request: trials.request, names: Names::of(edits.iter()) };
    Table { trials, suite, settings, excuses: &excuses, is_since_block }.rulings()
}

/// Tests that were written or edited in this turn, failed at a block, and were then edited again.
fn since_block<'a>(
    trials: &Trials,
    block: &Block,
    since: &'a [Edit],
    all: &[Edit],
) -> Result<Vec<Ruling<'a>>> {
    let failed: Vec<&str> = (block.failures.iter())
        .filter(|finding| naming::is_assertion(&finding.text))
        .map(|finding| finding.id.as_str())
        .collect();
    let mut suite = Suite::of(trials.definition, since);
    // The turn's own comparison has covered what stood at the block as it did at the start.
    let is_as_at_start = |edit: &Edit| {
        all.iter()
            .any(|it| it.change.path == edit.change.path && it.change.before == edit.change.before)
    };
    let is_put_back =
        |edit: &Edit| edit.change.after.is_some() && !all.iter().any(|it| it.path() == edit.path());
    let loses_test = |edit: &Edit| {
        suite.originals.iter().any(|it| it.old.edit.path() == edit.path() && it.forms().is_empty())
    };
    let altered = suite
        .altered
        .iter()
        .copied()
        .filter(|it| !is_as_at_start(it) && (!is_put_back(it) || loses_test(it)));
    suite.altered = altered.filter(|_| !failed.is_empty()).collect();
    let mut rulings = on_tests(trials, &suite, &[], since, true)?;
    rulings.retain(|ruling| {
        let was_blocked = failed.iter().any(|id| {
            naming::case_in(id, &ruling.subject).is_some() || id.ends_with(&ruling.subject)
        });
        was_blocked && matches!(ruling.verdict, Verdict::SentBack(_))
    });
    Ok(rulings)
}

/// Without the files that someone else changed.
fn changes_since(request: &Request, block: &Block) -> Result<Vec<Change>> {
    let lists = |changes: &[Change], path: &RelPath| {
        changes.binary_search_by(|it| it.path.cmp(path)).is_ok()
    };
    let mut changes = request.tree.diff(block.snapshot, request.now)?;
    changes.retain(|it| lists(request.changes, &it.path) || !lists(request.all_changes, &it.path));
    Ok(changes)
}

fn scripts_on_both_sides(request: &Request, definition: &Definition) -> Result<(Scripts, Scripts)> {
    let Request { tree, changes, .. } = *request;
    let is_nested = |change: &&Change| {
        let inner = change.path.below(&definition.dir).unwrap_or_default();
        inner.ends_with(b"/package.json") && change.before.is_some() && change.after.is_some()
    };
    let manifests: Vec<&RelPath> =
        changes.iter().filter(is_nested).map(|change| &change.path).collect();
    let behind = |read: &dyn Fn(&RelPath) -> Option<String>| {
        Scripts::behind(&definition.run.command, &definition.dir, &manifests, read)
    };
    let fault = std::cell::RefCell::new(None);
    let before = behind(&|path| match changes.binary_search_by(|change| change.path.cmp(path)) {
        Err(_) => edit::current_text(tree, path),
        Ok(at) => {
            let read = edit::texts(tree, &[(path, Some(changes[at].before?))]);
            read.map_err(|error| fault.replace(Some(error))).ok()?.pop()?
        }
    });
    fault.into_inner().map_or(Ok((before, behind(&|path| edit::current_text(tree, path)))), Err)
}

fn is_vendored(path: &RelPath) -> bool {
    path.split(|byte| *byte == b'/')
        .any(|name| [&b"vendor"[..], b"third_party", b"site-packages"].contains(&name))
}
