//! One `[[failure]]` table of a data file: how to cut the output into one block a failure.

use std::collections::HashMap;

use regex::Captures;
use serde::Deserialize;

use super::FailureKind;
use super::pattern::{Pattern, group};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub kind: FailureKind,
    /// Starts a block. Its groups may be `name`, `file`, `path`, `line` and `message`.
    /// Where several rules match at one spot, the first has it.
    head: Pattern,
    /// Ends the block, as the next `head` does. Without it, the head is all there is.
    until: Option<Pattern>,
    /// The rule applies only to blocks that match.
    having: Option<Pattern>,
    /// The rule applies only between the groups `section` of this pattern.
    within: Option<Pattern>,
    /// A second list of the same failures in the same order, whose groups take precedence.
    /// It stands in when the tool printed no blocks.
    listed: Option<Pattern>,
    /// Text that was printed earlier under the same `name`, in the group `message`.
    earlier: Option<Pattern>,
    /// Separates a parent's name from its subtest's. A parent with no message is left out.
    pub subtests: Option<String>,
    /// Replace the tool's own `place` and `tidy`.
    pub place: Option<Vec<Pattern>>,
    pub tidy: Option<Vec<(Pattern, String)>>,
}

pub struct Block<'t> {
    pub offset: usize,
    pub body: String,
    head: Captures<'t>,
    listed: Option<Captures<'t>>,
}

impl<'t> Block<'t> {
    pub fn group(&self, name: &str) -> &'t str {
        let listed = self.listed.as_ref().and_then(|listed| listed.name(name));
        listed.map_or_else(|| group(&self.head, name), |found| found.as_str())
    }
}

impl Rule {
    pub fn blocks<'t>(&self, output: &'t str) -> Vec<Block<'t>> {
        let Some(within) = &self.within else {
            return self.blocks_in(output, 0);
        };
        let sections = within
            .matches(output)
            .filter_map(|found| found.name("section"));
        sections
            .flat_map(|section| self.blocks_in(section.as_str(), section.start()))
            .collect()
    }

    fn blocks_in<'t>(&self, text: &'t str, base: usize) -> Vec<Block<'t>> {
        let mut heads = self.head.matches(text).peekable();
        let mut blocks = Vec::new();
        while let Some(head) = heads.next() {
            let span = head.get_match().range();
            let next = heads
                .peek()
                .map_or(text.len(), |next| next.get_match().start());
            let rest = &text[span.end..next];
            let length = self
                .until
                .as_ref()
                .map_or(0, |until| until.first_offset(rest).unwrap_or(rest.len()));
            if self
                .having
                .as_ref()
                .is_none_or(|having| having.is_in(&text[span.start..span.end + length]))
            {
                let body = format!("{}{}", group(&head, "message"), &rest[..length]);
                blocks.push(Block {
                    offset: base + span.start,
                    body,
                    head,
                    listed: None,
                });
            }
        }
        self.add_listed(&mut blocks, text, base);
        self.add_earlier(&mut blocks, text, base);
        blocks
    }

    fn add_listed<'t>(&self, blocks: &mut Vec<Block<'t>>, text: &'t str, base: usize) {
        let listed: Vec<Captures> = self
            .listed
            .iter()
            .flat_map(|listed| listed.matches(text))
            .collect();
        if listed.len() == blocks.len() {
            for (block, entry) in blocks.iter_mut().zip(listed) {
                block.listed = Some(entry);
            }
        } else if listed.len() > blocks.len() {
            let block = |head: Captures<'t>| Block {
                offset: base + head.get_match().start(),
                body: group(&head, "message").to_owned(),
                head,
                listed: None,
            };
            *blocks = listed.into_iter().map(block).collect();
        }
    }

    fn add_earlier(&self, blocks: &mut [Block], text: &str, base: usize) {
        let Some(earlier) = self.earlier.as_ref().filter(|_| !blocks.is_empty()) else {
            return;
        };
        let mut printed = earlier.matches(text).peekable();
        let mut by_name: HashMap<&str, String> = HashMap::new();
        for block in blocks {
            while let Some(found) =
                printed.next_if(|found| base + found.get_match().start() < block.offset)
            {
                let message = by_name.entry(group(&found, "name")).or_default();
                // Another package may have had a test of the same name.
                if found.name("first").is_some() {
                    message.clear();
                }
                message.push_str(group(&found, "message"));
            }
            block
                .body
                .insert_str(0, &by_name.remove(block.group("name")).unwrap_or_default());
        }
    }
}
