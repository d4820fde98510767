//! Examples in documentation that are run as tests. They cannot be parted from their source.

use super::edit::{Edit, Side};
use super::naming;
use super::request::Request;
use super::ruling::{Ruling, Verdict};
use super::scripts::file_name;
use crate::text;

pub fn rulings<'a>(request: &Request, sources: &[&'a Edit]) -> Vec<Ruling<'a>> {
    let blocked = request.blocks.iter().flat_map(|block| &block.failures).map(|it| &it.id);
    let failed: Vec<&String> = request.failing_before.iter().chain(blocked).collect();
    let mut rulings = Vec::new();
    for edit in sources.iter().copied().filter(|edit| edit.change.after.is_some()) {
        let name = String::from_utf8_lossy(file_name(edit.path()));
        let is_example = |id: &&&String| {
            let is_in_file =
                naming::file_in(id).is_some_and(|file| naming::is_same_file(file, edit.path()));
            is_in_file || id.contains(&format!("{name} - "))
        };
        let Some(id) = failed.iter().find(is_example) else {
            continue;
        };
        let examples = |side: &Side| -> Vec<String> {
            let marks = edit.language().example.marks(&side.text).into_iter();
            marks.map(|mark| text::squeeze(side.code().slice(&mark.range))).collect()
        };
        let mut now = examples(&edit.new);
        let mut take = |old: &String| now.iter().position(|it| it == old).map(|at| now.remove(at));
        if let Some(lost) = examples(&edit.old).into_iter().find(|old| take(old).is_none()) {
            let text = format!("had an example edited while {id} was failing. It was: {lost}");
            rulings.push(Ruling::on_file(edit, Verdict::SentBack(text)));
        }
    }
    rulings
}
