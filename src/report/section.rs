//! One failing check as a few lines, cut to fit its share of the space.

use crate::check::{Blame, CheckResult, Failure, Finding, Subject};
use crate::model::Open;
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
    /// Where some findings block, the others are only counted.
    pub fn of_result(result: &CheckResult) -> Self {
        let is_itemised = result.failure().is_some_and(Failure::is_itemised);
        let shown = |finding: &&Finding| finding.blame.blocks() || !result.blocks();
        let findings: Vec<&Finding> = result.findings().iter().filter(shown).collect();
        let (mut head, items) = match (result.subject, &findings[..]) {
            (Subject::Change, [only]) => (only.text.clone(), Vec::new()),
            _ if is_itemised => (counts(result, findings.len()), marked(&findings)),
            _ => (summary_with_age(result), excerpt(result)),
        };
        if !head.ends_with(['.', '`', '?']) {
            head.push('.');
        }
        let pointer = match result.subject {
            Subject::Command if !items.is_empty() => {
                let dashes = if result.name.starts_with('-') { "-- " } else { "" };
                format!(" Full output: notyet log {dashes}{}", text::shell_word(&result.name))
            }
            _ => String::new(),
        };
        let hint = |hint: &String| {
            format!("Hint: {}", clip(&text::printable(&text::squeeze(hint)), HINT_BYTES))
        };
        let advice = result.hint.iter().map(hint).collect();
        Self { name: result.name.clone(), head, pointer, items, is_excerpt: !is_itemised, advice }
    }

    /// `result` is the run that it comes from, if that was at this stop.
    pub fn of_open(open: &Open, result: Option<&CheckResult>) -> Self {
        let mut head = open.summary.clone();
        let mut items: Vec<String> = match result {
            _ if open.is_itemised => {
                open.findings.iter().map(|finding| finding.text.clone()).collect()
            }
            Some(result) => excerpt(result),
            None => Vec::new(),
        };
        match (open.subject, open.findings.len()) {
            (_, 0) => head.clear(),
            (Subject::Change, 1) if open.is_itemised => head = items.remove(0),
            (Subject::Change, count) => head = text::counted(count, "finding"),
            (Subject::Command, count) if open.is_itemised => head += &format!(", {count} failing"),
            _ => {}
        }
        if let Some(why) = &open.unverified {
            if why.starts_with(&head) {
                head.clear();
            }
            head += &format!(
                "{}not verified: {why}",
                if head.is_empty() { "" } else { "; since then " }
            );
        }
        Self {
            name: open.check.clone(),
            head,
            pointer: String::new(),
            items,
            is_excerpt: !open.is_itemised,
            advice: Vec::new(),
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

fn is_old(finding: &Finding) -> bool {
    matches!(finding.blame, Blame::Old | Blame::Carried | Blame::Earlier)
}

fn excerpt(result: &CheckResult) -> Vec<String> {
    result
        .failure()
        .into_iter()
        .flat_map(Failure::excerpt)
        .map(|line| text::printable(line))
        .collect()
}

fn summary_with_age(result: &CheckResult) -> String {
    let age = if result.findings().iter().all(is_old) { " (old)" } else { "" };
    format!("{}{age}", result.summary())
}

fn counts(result: &CheckResult, shown: usize) -> String {
    let mut head = match result.subject {
        Subject::Change => return text::counted(shown, "finding"),
        Subject::Command => format!("{}, {shown} failing", result.summary()),
        Subject::File => result.summary().to_owned(),
    };
    if let Some(before) = result.failure().and_then(|failure| failure.failing_before) {
        head += &format!(" ({before} last time)");
    }
    let others = [
        (result.findings().len() - shown, "that you need not fix"),
        (result.excused as usize, "accepted"),
    ];
    for (count, which) in others.into_iter().filter(|(count, _)| *count > 0) {
        head += &format!(", besides {count} {which}");
    }
    head
}

/// The new ones first. They are marked where there are others to tell them from.
fn marked(findings: &[&Finding]) -> Vec<String> {
    let has_old = findings.iter().any(|finding| is_old(finding));
    let mut items: Vec<(u8, String)> = Vec::new();
    for finding in findings {
        let (rank, mark) = match finding.blame {
            _ if is_old(finding) => (2, " (old)"),
            Blame::NoRecord => (1, ""),
            _ if finding.is_new || has_old => (0, " (new)"),
            _ => (1, ""),
        };
        items.push((rank, format!("{}{mark}", finding.text)));
    }
    items.sort_by_key(|(rank, _)| *rank);
    items.into_iter().map(|(_, item)| item).collect()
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
