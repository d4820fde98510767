//! The lines of a text file of any size, and those that a `grep` matches.

use std::io::Read;

use bstr::ByteSlice;

use super::code_only;
use crate::error::{Context, Result};
use crate::policy::Grep;
use crate::process::secrets;
use crate::store::MAX_SAVED_BYTES;
use crate::text;
use crate::tree::RelPath;

/// As in git, a NUL among the first bytes marks a binary file.
const SNIFFED: u64 = 8000;
const LINE_BYTES: usize = 160;

/// Gives the text in pieces that end with a line; a binary file has none.
fn pieces(
    mut file: impl Read,
    path: &RelPath,
    mut visit: impl FnMut(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let mut fill = |buffer: &mut Vec<u8>, bytes: u64| {
        let read =
            file.by_ref().take(bytes).read_to_end(buffer).on_path("read", &path.to_path_lossy())?;
        Ok(read as u64 == bytes)
    };
    let mut buffer = Vec::with_capacity(SNIFFED as usize);
    let mut has_more = fill(&mut buffer, SNIFFED)?;
    if encoding_rs::Encoding::for_bom(&buffer).is_some() {
        has_more = fill(&mut buffer, MAX_SAVED_BYTES)?;
        buffer = text::decode(&buffer).into_owned().into_bytes();
    } else if memchr::memchr(0, &buffer).is_some() {
        return Ok(());
    }
    while has_more && fill(&mut buffer, MAX_SAVED_BYTES)? {
        let end = buffer.rfind_byte(b'\n').map_or(buffer.len(), |newline| newline + 1);
        visit(&mut buffer[..end])?;
        buffer.drain(..end);
    }
    visit(&mut buffer)
}

fn newlines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

pub fn count(file: impl Read, path: &RelPath) -> Result<u64> {
    let mut lines = 0;
    let mut is_unfinished = false;
    pieces(file, path, |text| {
        lines += newlines(text);
        is_unfinished = text.last().map_or(is_unfinished, |last| *last != b'\n');
        Ok(())
    })?;
    Ok(lines + u64::from(is_unfinished))
}

/// Visits each matching line with its number.
pub fn matching(
    grep: &Grep,
    file: impl Read,
    path: &RelPath,
    mut visit: impl FnMut(u32, &[u8]),
) -> Result<()> {
    let regex = grep.regex.get()?;
    let mut number = 1;
    pieces(file, path, |text| {
        if grep.code_only {
            code_only::blank(path.extension(), text);
        }
        let mut at = 0;
        // A match in the whole text may span lines, so it only says which lines to try.
        while let Some(found) = regex.find_at(text, at).filter(|found| found.start() < text.len()) {
            let start =
                text[at..found.start()].rfind_byte(b'\n').map_or(at, |newline| at + newline + 1);
            number += newlines(&text[at..start]);
            at = start;
            for line in text[start..].lines_with_terminator() {
                let bare = line.trim_end_with(|c| matches!(c, '\n' | '\r'));
                if regex.is_match(bare) {
                    visit(number.try_into().unwrap_or(u32::MAX), bare);
                }
                number += u64::from(line.ends_with(b"\n"));
                at += line.len();
                if at >= found.end() {
                    break;
                }
            }
        }
        number += newlines(&text[at..]);
        Ok(())
    })
}

/// A line as findings name it: the same after it moves or is indented anew.
pub fn identity(line: &[u8]) -> String {
    let line = line.trim();
    text::clip(&text::printable(&line[..line.len().min(LINE_BYTES * 2)].to_str_lossy()), LINE_BYTES)
}

/// An identity that is safe to print and to save: a digest, if the line may hold a secret.
pub fn without_secret(path: &RelPath, identity: String) -> String {
    if secrets::may_hold(path, &identity) {
        return format!("(not shown, as it may hold a secret: {})", text::digest([identity]));
    }
    identity
}
