//! Raw output as a terminal would have left it, in plain text.

/// Drops colour codes, overwritten progress lines and control characters.
pub fn clean(raw: &[u8]) -> String {
    let text = String::from_utf8_lossy(raw);
    if !text.contains(is_unwanted) {
        return text.into_owned();
    }
    let mut cleaned = String::with_capacity(text.len());
    // Line by line, so that an unterminated escape sequence swallows no more than its own line.
    for line in text.split_inclusive('\n') {
        let drawn = line
            .trim_end_matches('\n')
            .rsplit('\r')
            .map(|drawing| anstream::adapter::strip_str(drawing).to_string())
            .find(|drawing| !drawing.trim().is_empty())
            .unwrap_or_default();
        cleaned.extend(drawn.chars().filter(|&c| !is_unwanted(c)));
        if line.ends_with('\n') {
            cleaned.push('\n');
        }
    }
    cleaned
}

fn is_unwanted(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
}
