//! A JavaScript build that can be a check, since a bundler finds errors that tests and types do not.

use std::collections::BTreeSet;

use super::call::{Call, Followed};
use super::catalogue::COMMANDS;
use super::folder::Files;
use super::{generator, pattern};

const SETTINGS: &str = "{vite,rollup,rolldown,webpack,rspack,rsbuild,rslib,tsup,tsdown,build}.*";
/// It also takes the `public` of `path: resolve(__dirname, "public")`.
const OUTPUT_SETTING: &str =
    r#"\b(?:out[dD]ir|outfile|dir|file|path)\s*:[^'"`\n,]*(?:__dirname, *)?['"`]([^'"`\n]+)"#;
const OUTPUT_OPTION: &str = r" (?:-d|--(?:out-?[dD]ir|dir|dist-dir|file|output-path))[= ](\S+)";

/// Where it runs a bundler, if it has no step that we do not know. Without turbo or nx, the build of a
/// whole workspace would run for every change, and so does not count.
pub fn place_in<'a>(build: &'a Call, files: &Files) -> Option<&'a str> {
    let steps = build.all();
    let is_cached = steps.iter().any(|it| it.task().is_some_and(Followed::is_orchestrated));
    let (bundlers, others): (Vec<_>, Vec<_>) =
        steps.into_iter().partition(|it| is_bundler(it, files));
    let places: BTreeSet<&String> = bundlers.iter().map(|it| &it.command.dir).collect();
    let is_known = |step: &Call| !step.is_unknown() || generator::is_generator(step, files);
    let place = match Vec::from_iter(places)[..] {
        [_, ..] if is_cached => &build.command.dir,
        [only] => only,
        _ => return None,
    };
    others.into_iter().all(is_known).then_some(place)
}

fn is_bundler(call: &Call, files: &Files) -> bool {
    COMMANDS.bundler.runs(&call.spelling.core, call.folder(files)) && !has_kept_output(call, files)
}

fn has_kept_output(call: &Call, files: &Files) -> bool {
    let folder = call.folder(files);
    let settings: String = folder.matching(SETTINGS).filter_map(|it| folder.read(it)).collect();
    let manifest = folder.document("package.json");
    let mut outputs = pattern::capture_all(OUTPUT_SETTING, &settings);
    outputs.extend(pattern::capture_all(OUTPUT_OPTION, &call.spelling.core));
    outputs.extend(manifest["main"].as_str().filter(|_| settings.contains(".main")));
    outputs.iter().any(|path| folder.has(path) || folder.has_folder(path))
}
