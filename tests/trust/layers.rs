//! A module imports only from rows below it, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

const ROWS: [&str; 12] = [
    "error text",
    "policy process store",
    "tree",
    "check",
    "model",
    "testing",
    "rules authorship",
    "state",
    "gate",
    "host report",
    "setup",
    "cli",
];

/// Such as `["gate", "stop"]`. A folder's `mod.rs` has the folder's path.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn sources(dir: &Path, module: &Module, found: &mut BTreeMap<Module, String>) {
    for path in std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [&module[..], &[name.to_owned()]].concat();
        if path.is_dir() {
            sources(&path, &child, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests").next().unwrap().to_owned();
            found.insert(if name == "mod" { module.clone() } else { child }, code);
        }
    }
}

/// `a::{b, c::d}` as `a::b` and `a::c::d`.
fn flattened(tree: &str) -> Vec<Module> {
    let (mut paths, mut path, mut depths) = (Vec::new(), Module::new(), vec![0]);
    let tree =
        tree.replace("::", " ").replace('{', " { ").replace('}', " , } ").replace(',', " , ");
    for word in tree.split_whitespace().chain([","]) {
        match word {
            "{" => depths.push(path.len()),
            "}" => _ = depths.pop(),
            "," => {
                let depth = *depths.last().unwrap();
                paths.extend(
                    (path.len() > depth && !path.ends_with(&["self".into()])).then(|| path.clone()),
                );
                path.truncate(depth);
            }
            name => path.push(name.to_owned()),
        }
    }
    paths
}

/// The files that each file names, through any re-exports.
fn imports(files: &BTreeMap<Module, String>) -> Imports {
    let statement = Regex::new(r"(?m)^\s*(pub(?:\(\w+\))? )?use ([^;]+);").unwrap();
    let inline = Regex::new(r"\b(?:crate|super)(?:::\w+)+").unwrap();
    let absolute = |from: &Module, path: Module| {
        let ups = path.iter().take_while(|word| *word == "super").count();
        match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            _ => [&from[..from.len() - ups], &path[ups..]].concat(),
        }
    };
    let mut exports = BTreeMap::new();
    let mut named: BTreeMap<&Module, Vec<Module>> = BTreeMap::new();
    for (module, code) in files {
        let mut paths = Vec::new();
        for found in statement.captures_iter(code) {
            for path in flattened(&found[2]).into_iter().map(|path| absolute(module, path)) {
                match found.get(1) {
                    Some(_) => {
                        _ = exports.insert([&module[..], &path[path.len() - 1..]].concat(), path)
                    }
                    None => paths.push(path),
                }
            }
        }
        let rest = statement.replace_all(code, "");
        let code = rest.lines().filter(|line| !line.trim_start().starts_with("//"));
        paths.extend(
            code.flat_map(|line| inline.find_iter(line))
                .flat_map(|path| flattened(path.as_str()))
                .map(|path| absolute(module, path)),
        );
        named.insert(module, paths);
    }
    let file_of = |mut path: Module| loop {
        let depth = (0..=path.len()).rfind(|depth| files.contains_key(&path[..*depth]))?;
        match path
            .get(..=depth)
            .and_then(|item| exports.get(item))
            .filter(|origin| **origin != path)
        {
            Some(origin) => path = origin.clone(),
            None => return Some(path[..depth].to_vec()),
        }
    };
    let resolve = |(module, paths): (&Module, Vec<Module>)| {
        (
            module.clone(),
            paths.into_iter().filter_map(file_of).filter(|file| file != module).collect(),
        )
    };
    named.into_iter().map(resolve).collect()
}

/// The files that lie on a circle, or between two.
fn in_circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        let imported: BTreeSet<&Module> = before.values().flatten().collect();
        imports
            .values_mut()
            .for_each(|targets| targets.retain(|target| before.contains_key(target)));
        imports.retain(|file, targets| !targets.is_empty() && imported.contains(file));
        if imports == before {
            return imports;
        }
    }
}

fn our_imports() -> Imports {
    let mut files = BTreeMap::new();
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut files);
    imports(&files)
}

#[test]
fn a_module_imports_only_from_rows_below_it() {
    let row = |module: &str| ROWS.iter().position(|row| row.split(' ').any(|name| name == module));
    for (file, targets) in our_imports() {
        for target in targets.iter().filter(|target| target[0] != file[0]) {
            assert!(row(&target[0]) < row(&file[0]), "{file:?} imports {target:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let line = |(file, targets): (Module, BTreeSet<Module>)| {
        format!(
            "{} imports {:?}\n",
            file.join("/"),
            targets.iter().map(|target| target.join("/")).collect::<Vec<_>>()
        )
    };
    let circles: String = in_circles(our_imports()).into_iter().map(line).collect();
    assert!(circles.is_empty(), "\n{circles}");
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let circle = |last: &str| {
        let files = [
            ("a", "pub use b::{B, C};"),
            ("a b", "use super::{c::D, d};"),
            ("a c", last),
            ("a d", ""),
        ];
        let files = files
            .map(|(path, code)| (path.split(' ').map(str::to_owned).collect(), code.to_owned()));
        in_circles(imports(&files.into())).len()
    };
    assert_eq!((circle("use crate::a::C;"), circle("use super::d::E;")), (2, 0));
}
