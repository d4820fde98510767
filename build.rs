//! Embeds the data files of each tool and language, so that adding one needs no code.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let policy = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("src/policy");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for folder in ["tools", "languages"] {
        println!("cargo::rerun-if-changed=src/policy/{folder}");
        let mut names = Vec::new();
        for entry in fs::read_dir(policy.join(folder))? {
            let file = entry?.file_name();
            names.extend(file.to_string_lossy().strip_suffix(".toml").map(str::to_owned));
        }
        names.sort();
        let mut items = String::new();
        for name in names {
            let path = format!("/src/policy/{folder}/{name}.toml");
            let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
            writeln!(items, "({name:?}, {text}),")?;
        }
        fs::write(out.join(format!("{folder}.rs")), format!("&[{items}]"))?;
    }
    Ok(())
}
