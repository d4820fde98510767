//! Embeds the data files of each tool and language, so that adding one needs no code.
//! They go in as JSON, which a stop parses several times faster than TOML.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

#[expect(dead_code, reason = "only the program looks for the text")]
#[path = "src/check/required_text.rs"]
mod required_text;

/// The keys of a guard or a language whose lists are regexes.
const MARKERS: &str = "always_equal ambient assertion command condition definition example \
    file_suppression focus free import inline_tests loosening matches patch skip sniffing \
    steering stub suppression test";

fn main() -> Result<(), Box<dyn Error>> {
    embed("tools", tool)?;
    embed("languages", language)
}

/// Writes a Rust slice with one item for each file of the folder, in the order of their names.
fn embed(folder: &str, item: fn(&str, &Value) -> String) -> Result<(), Box<dyn Error>> {
    let source = Path::new("src/policy").join(folder);
    println!("cargo::rerun-if-changed={}", source.display());
    let mut names = Vec::new();
    for entry in fs::read_dir(&source)? {
        let file = entry?.file_name();
        names.extend(file.to_string_lossy().strip_suffix(".toml").map(str::to_owned));
    }
    names.sort();
    let mut items = Vec::new();
    for name in names {
        let text = fs::read_to_string(source.join(format!("{name}.toml")))?;
        let data = toml::from_str(&text).map_err(|error| format!("{name}.toml: {error}"))?;
        items.push(item(&name, &data));
    }
    let out = PathBuf::from(env::var("OUT_DIR")?).join(format!("{folder}.rs"));
    Ok(fs::write(out, format!("&[{}]", items.join(",\n")))?)
}

fn tool(name: &str, data: &Value) -> String {
    let formats = std::iter::successors(data.get("output"), |format| format.get("alternative"));
    let signs: Vec<&str> = formats.flat_map(|format| strings(&format["signs"])).collect();
    let tables = data.as_object().into_iter().flatten();
    let json = |name: &str, table: &Value| match name {
        "guard" => with_markers(table).to_string(),
        _ => table.to_string(),
    };
    let tables: Vec<_> = tables.map(|(name, table)| (name, json(name, table))).collect();
    format!("Tool {{ name: {name:?}, signs: &{signs:?}, tables: &{tables:?} }}")
}

fn language(name: &str, data: &Value) -> String {
    let extensions = strings(&data["extensions"]);
    let json = with_markers(data).to_string();
    format!("DataFile {{ name: {name:?}, extensions: &{extensions:?}, json: {json:?} }}")
}

/// Joins each list of regexes, and works out the text that it needs, which spares a stop that work.
fn with_markers(data: &Value) -> Value {
    let entry = |(key, value): (&String, &Value)| {
        if !MARKERS.split(' ').any(|it| it == key) {
            return (key.clone(), with_markers(value));
        }
        assert!(value.is_array(), "`{key}` must be a list of regexes");
        let source = strings(value).join("|");
        let required = required_text::RequiredText::of(&source).0;
        (key.clone(), json!({ "source": source, "required": required }))
    };
    match data {
        Value::Object(table) => table.iter().map(entry).collect(),
        Value::Array(items) => items.iter().map(with_markers).collect(),
        other => other.clone(),
    }
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}
