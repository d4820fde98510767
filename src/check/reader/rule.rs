//! One `[[output.failure]]` table of a data file: how to cut the output into one block a failure.

use std::collections::HashMap;
use std::ops::Range;

use regex::Captures;
use serde::Deserialize;

use super::failure::FailureKind;
use super::pattern::{Pattern, group};

/// Rules are tried in order, and none looks inside a block that an earlier one took.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub kind: FailureKind,
    /// Starts a block. Its groups may be `name`, `message`, `line`, the `path` of the fault and
    /// the test's own `file` or `class`. `case` tells a subtest from its siblings, and `again` matches
    /// where the totals count the same test once more.
    head: Pattern,
    /// Ends the block, as the next `head` does. Without it, the head is all there is.
    until: Option<Pattern>,
    /// The block must, or must not, contain a match.
    having: Option<Pattern>,
    unless: Option<Pattern>,
    /// The head must, or must not, lie inside a match.
    within: Option<Pattern>,
    outside: Option<Pattern>,
    /// A second list of the same failures in the same order, whose groups take precedence.
    /// It stands in where the tool printed no blocks. The first pattern that matches is used.
    #[serde(default)]
    listed: Vec<Pattern>,
    /// A `message` that was printed before the block under the same `name`. Where the group
    /// `first` matches, older ones belong to a namesake.
    earlier: Option<Pattern>,
    /// Heads in a row share the block after the last of them.
    #[serde(default)]
    grouped: bool,
    /// Separates a parent's name from its subtest's. A parent with no message is left out.
    subtests: Option<String>,
    /// Replaces the tool's own `tidy`.
    pub tidy: Option<Vec<(Pattern, String)>>,
}

pub struct Block<'t> {
    pub span: Range<usize>,
    pub body: String,
    head: Captures<'t>,
    listed: Option<Captures<'t>>,
}

impl<'t> Block<'t> {
    fn new(head: Captures<'t>, rest: &str) -> Self {
        let span = head.get_match().start()..head.get_match().end() + rest.len();
        let body = format!("{}{rest}", group(&head, "message"));
        Self { span, body, head, listed: None }
    }

    pub fn has(&self, name: &str) -> bool {
        self.listed.iter().chain([&self.head]).any(|groups| groups.name(name).is_some())
    }

    pub fn group(&self, name: &str) -> &'t str {
        let listed = self.listed.as_ref().and_then(|listed| listed.name(name));
        listed.map_or_else(|| group(&self.head, name), |found| found.as_str())
    }
}

impl Rule {
    pub fn blocks<'t>(&self, output: &'t str) -> Vec<Block<'t>> {
        let mut blocks = self.cut(output);
        if !blocks.is_empty() {
            self.filter(&mut blocks, output);
            self.add_earlier(&mut blocks, output);
        }
        self.add_listed(&mut blocks, output);
        for next in (1..blocks.len()).rev() {
            if self.grouped && blocks[next - 1].body.trim().is_empty() {
                blocks[next - 1].body = shared_start(&blocks[next].body).to_owned();
            }
        }
        self.drop_parents(&mut blocks);
        blocks
    }

    fn cut<'t>(&self, output: &'t str) -> Vec<Block<'t>> {
        let mut heads = self.head.matches(output).peekable();
        let mut blocks = Vec::new();
        while let Some(head) = heads.next() {
            let next = heads.peek().map_or(output.len(), |next| next.get_match().start());
            let rest = &output[head.get_match().end()..next];
            let length = self
                .until
                .as_ref()
                .map_or(0, |until| until.first_offset(rest).unwrap_or(rest.len()));
            blocks.push(Block::new(head, &rest[..length]));
        }
        blocks
    }

    fn filter(&self, blocks: &mut Vec<Block>, output: &str) {
        for (pattern, wanted) in [(&self.having, true), (&self.unless, false)] {
            if let Some(pattern) = pattern {
                blocks.retain(|block| pattern.is_in(&output[block.span.clone()]) == wanted);
            }
        }
        for (pattern, wanted) in [(&self.within, true), (&self.outside, false)] {
            if let Some(pattern) = pattern {
                let mut sections = pattern.spans(output).peekable();
                blocks.retain(|block| {
                    while sections.next_if(|section| section.end <= block.span.start).is_some() {}
                    sections.peek().is_some_and(|section| section.contains(&block.span.start))
                        == wanted
                });
            }
        }
    }

    fn add_earlier(&self, blocks: &mut [Block], output: &str) {
        let Some(earlier) = self.earlier.as_ref().filter(|_| !blocks.is_empty()) else {
            return;
        };
        let mut printed = earlier.matches(output).peekable();
        let mut by_name: HashMap<&str, String> = HashMap::new();
        for block in blocks {
            while let Some(found) =
                printed.next_if(|found| found.get_match().start() < block.span.start)
            {
                let message = by_name.entry(group(&found, "name")).or_default();
                if found.name("first").is_some() {
                    message.clear();
                }
                message.push_str(group(&found, "message"));
            }
            block.body.insert_str(0, &by_name.remove(block.group("name")).unwrap_or_default());
        }
    }

    fn add_listed<'t>(&self, blocks: &mut Vec<Block<'t>>, output: &'t str) {
        let mut lists = self.listed.iter().map(|listed| listed.matches(output).collect::<Vec<_>>());
        let listed = lists.find(|list| !list.is_empty()).unwrap_or_default();
        if listed.len() == blocks.len() {
            for (block, entry) in blocks.iter_mut().zip(listed) {
                block.listed = Some(entry);
            }
        } else if listed.len() > blocks.len() {
            *blocks = listed.into_iter().map(|head| Block::new(head, "")).collect();
        }
    }

    fn drop_parents(&self, blocks: &mut Vec<Block>) {
        let Some(separator) = &self.subtests else {
            return;
        };
        let names: Vec<&str> = blocks.iter().map(|block| block.group("name")).collect();
        let mut next_names = names.iter().skip(1);
        blocks.retain(|block| {
            let below = next_names.next().and_then(|next| next.strip_prefix(block.group("name")));
            !(below.is_some_and(|below| below.starts_with(separator))
                && block.body.trim().is_empty())
        });
    }
}

/// Bounded, so that many heads over one large block do not cost their product.
fn shared_start(body: &str) -> &str {
    &body[..body.floor_char_boundary(2_000)]
}
