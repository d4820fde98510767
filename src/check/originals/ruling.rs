//! What is decided about one test or file, and how that is put to the agent and the person.

use std::collections::BTreeMap;

use super::edit::Edit;
use super::request::{Receipt, Review};
use super::suite::Placed;
use crate::text;

const MOST_NAMED: usize = 4;

pub struct Ruling<'a> {
    pub edit: &'a Edit,
    pub line: Option<u32>,
    /// The test's name, or what else it is about.
    pub subject: String,
    pub verdict: Verdict,
}

pub enum Verdict {
    /// The text follows the file's name.
    SentBack(String),
    Lasting(String),
    /// With a detail for brackets, which may be empty.
    Receipt(Remark, String),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    NewExpectation,
    FollowsName,
    Gone,
    Weaker,
    /// With the reason.
    NotRun(String),
    Setting,
    Suppression,
    Stub,
    Moved,
}

impl Remark {
    fn heading(&self, count: usize) -> String {
        let one = count == 1;
        let tests = text::counted(count, "test");
        let s = if one { "s" } else { "" };
        match self {
            Self::NewExpectation => format!("{tests} expect{s} something new"),
            Self::FollowsName => format!("{tests} used a name that was removed or changed"),
            Self::Gone => format!("{tests} {} gone", if one { "is" } else { "are" }),
            Self::Weaker => format!("{tests} check{s} less"),
            Self::NotRun(why) => format!("Edited, and the originals could not be run, since {why}"),
            Self::Setting => "Settings changed".into(),
            Self::Suppression => text::counted(count, "new suppression"),
            Self::Stub => text::counted(count, "new stub"),
            Self::Moved => "Moved".into(),
        }
    }
}

impl<'a> Ruling<'a> {
    /// The line is that of the test's present form, if that is in the same file.
    pub fn on_test(test: &Placed<'a>, now: Option<&Placed>, verdict: Verdict) -> Self {
        let now = now.filter(|now| now.edit.path() == test.edit.path());
        Self {
            edit: test.edit,
            line: now.map(Placed::line),
            subject: test.test.name.clone(),
            verdict,
        }
    }

    pub fn on_file(edit: &'a Edit, verdict: Verdict) -> Self {
        Self { edit, line: None, subject: edit.path().to_string(), verdict }
    }

    /// On the present line that holds the byte `at`.
    pub fn on_line(edit: &'a Edit, at: usize, verdict: Verdict) -> Self {
        let code = edit.new.code();
        let subject = edit.quote(at);
        Self { edit, line: Some(code.line_number(at)), subject, verdict }
    }
}

/// The first ruling on a subject stands, except that a receipt gives way to being sent back.
pub fn collect(mut rulings: Vec<Ruling>) -> Review {
    rulings.sort_by_key(|ruling| matches!(ruling.verdict, Verdict::Receipt(..)));
    let mut review = Review::default();
    let mut seen = std::collections::HashSet::new();
    let mut remarks: BTreeMap<&Remark, Vec<(&Ruling, String)>> = BTreeMap::new();
    for ruling in rulings.iter().filter(|it| seen.insert((it.edit.path(), &it.subject))) {
        let Ruling { edit, line, subject, verdict } = ruling;
        match verdict {
            Verdict::SentBack(text) => review.sent_back.push(edit.finding(subject, *line, text)),
            Verdict::Lasting(text) => review.lasting.push(edit.finding(subject, *line, text)),
            Verdict::Receipt(remark, detail) => {
                let item = match (remark, line) {
                    (Remark::Suppression | Remark::Stub, Some(line)) => {
                        format!("{}:{line} ({detail})", edit.path())
                    }
                    (Remark::Moved, _) => format!("{subject} to {detail}"),
                    _ if detail.is_empty() => subject.clone(),
                    _ => format!("{subject} ({detail})"),
                };
                remarks.entry(remark).or_default().push((ruling, item));
            }
        }
    }
    for (remark, items) in remarks {
        let list = text::list(items.iter().map(|(_, item)| item), MOST_NAMED);
        let text = text::printable(&format!("{}: {list}.", remark.heading(items.len())));
        let first = items[0].0;
        let path = first.edit.change.after.map(|_| first.edit.path().clone());
        review.receipts.push(Receipt { text, path, line: first.line });
    }
    review
}
