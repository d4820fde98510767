//! One failing check as a few lines, cut to fit its share of the space.

use crate::check::{CheckResult, Finding, Subject};
use crate::text::{self, clip};

/// A failure is not cut shorter than this to make room for another.
const SHORTEST_ITEM: usize = 200;
const HINT_BYTES: usize = 400;

pub struct Section {
    pub name: String,
    pub head: String,
    /// Kept whole if at all possible.
    pub pointer: String,
    pub items: Vec<String>,
    /// The items are lines of output, of which the last tell most.
    pub is_excerpt: bool,
    pub advice: Vec<String>,
}

impl Section {
    pub fn of(result: &CheckResult, findings: &[&Finding]) -> Self {
        let mut head = result.summary.clone();
        let mut items: Vec<String> = Vec::new();
        match (result.subject, findings) {
            (Subject::Change, [only]) => head.clone_from(&only.text),
            _ if !result.is_itemised => {
                items.extend(result.excerpt.iter().map(|line| text::printable(line)))
            }
            (subject, _) => {
                let (new, old): (Vec<&Finding>, Vec<&Finding>) =
                    findings.iter().partition(|finding| finding.is_new);
                items.extend(new.iter().map(|finding| format!("{} (new)", finding.text)));
                items.extend(old.iter().map(|finding| finding.text.clone()));
                match subject {
                    Subject::Change => head = text::counted(findings.len(), "finding"),
                    Subject::Command => head += &format!(", {} failing", findings.len()),
                    Subject::File => {}
                }
                if let Some(before) = result.failing_before.filter(|_| subject != Subject::Change) {
                    head += &format!(" ({before} last time)");
                }
                if result.excused > 0 {
                    head += &format!(", besides {} accepted", result.excused);
                }
            }
        }
        if !head.ends_with(['.', '`', '?']) {
            head.push('.');
        }
        let pointer = match result.subject {
            Subject::Command if result.is_itemised || !items.is_empty() => {
                let dashes = if result.name.starts_with('-') { "-- " } else { "" };
                format!(" Full output: notyet log {dashes}{}", text::shell_word(&result.name))
            }
            _ => String::new(),
        };
        let hint = result.hint.iter().map(|hint| {
            format!("Hint: {}", clip(&text::printable(&text::squeeze(hint)), HINT_BYTES))
        });
        Self {
            name: result.name.clone(),
            head,
            pointer,
            items,
            is_excerpt: !result.is_itemised,
            advice: hint.collect(),
        }
    }

    /// At most `space` bytes, with no final newline.
    pub fn render(&self, space: usize) -> String {
        let for_head = space.saturating_sub(self.name.len() + 2 + self.pointer.len());
        if for_head < 20 {
            return clip(&format!("{}: {}", self.name, self.head), space);
        }
        let mut text = format!("{}: {}{}", self.name, clip(&self.head, for_head), self.pointer);
        let mut advice = String::new();
        // The evidence comes first: advice gets what it leaves, or else a third.
        let left = space - text.len();
        let for_advice =
            left.saturating_sub(self.items.iter().map(|item| item.len() + 3).sum()).max(left / 3);
        for line in &self.advice {
            let room = for_advice.saturating_sub(advice.len() + 3);
            if room >= line.len().min(40) {
                advice += &format!("\n  {}", clip(line, room));
            }
        }
        text += &self.items_within(left - advice.len());
        text + &advice
    }

    fn items_within(&self, space: usize) -> String {
        let whole: usize = self.items.iter().map(|item| item.len() + 3).sum();
        if whole <= space {
            return self.items.iter().map(|item| format!("\n  {item}")).collect();
        }
        let rest = |count: usize| {
            if count == 0 { String::new() } else { format!("\n  and {count} more") }
        };
        let mut room = space.saturating_sub(rest(self.items.len()).len());
        let longest = (room / self.items.len()).max(SHORTEST_ITEM.min(room)).saturating_sub(3);
        // Of an excerpt, both ends are kept: the first error, and the closing summary.
        let count = self.items.len();
        let order = (0..count).map(|n| {
            if self.is_excerpt && n % 2 == 1 {
                count - 1 - n / 2
            } else if self.is_excerpt {
                n / 2
            } else {
                n
            }
        });
        let mut shown = Vec::new();
        for position in order.take_while(|_| longest >= 20) {
            let line = format!("\n  {}", clip(&self.items[position], longest));
            let Some(left) = room.checked_sub(line.len()) else {
                break;
            };
            room = left;
            shown.push((position, line));
        }
        shown.sort();
        let text: String = shown.iter().map(|(_, line)| line.as_str()).collect();
        Some(text + &rest(count - shown.len()))
            .filter(|text| text.len() <= space)
            .unwrap_or_default()
    }
}

/// Short sections are whole, and the long ones share the rest equally.
pub fn share(sections: &[Section], mut space: usize, separator: &str) -> String {
    space = space.saturating_sub(separator.len() * sections.len().saturating_sub(1));
    let mut by_length: Vec<(usize, &Section)> = sections.iter().enumerate().collect();
    by_length.sort_by_cached_key(|(_, section)| section.render(usize::MAX).len());
    let mut rendered = vec![String::new(); sections.len()];
    for (done, (position, section)) in by_length.into_iter().enumerate() {
        rendered[position] = section.render(space / (sections.len() - done));
        space = space.saturating_sub(rendered[position].len());
    }
    rendered.join(separator)
}
