//! The `[output.totals]` table of a data file: a tool's own account of its run.

use serde::Deserialize;

use super::pattern::Pattern;

/// Counts of tests, summed over all suites in the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Totals {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }
}

/// Each count is the sum of the first group over its matches within `summary`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TotalsFormat {
    summary: Pattern,
    /// Where this matches the output, another tool printed the summary.
    unless: Option<Pattern>,
    failed: Pattern,
    /// Without it, the passing tests are what remains of `all`.
    passed: Option<Pattern>,
    skipped: Option<Pattern>,
    all: Option<Pattern>,
    /// Matches once for each test that may count as failed only because a subtest did.
    pub parents: Option<Pattern>,
}

/// The end of one run.
pub struct Summary {
    pub offset: usize,
    pub totals: Totals,
    /// How many tests ran, at most.
    pub run: u64,
    /// Tests that were found and never reached.
    pub not_run: u64,
}

impl TotalsFormat {
    pub fn summaries(&self, output: &str) -> Vec<Summary> {
        if self.unless.as_ref().is_some_and(|other_tool| other_tool.is_in(output)) {
            return Vec::new();
        }
        let found = self.summary.matches(output);
        found.map(|found| self.summary(found.get_match().start(), &found[0])).collect()
    }

    fn summary(&self, offset: usize, text: &str) -> Summary {
        let count = |pattern: &Pattern| {
            let numbers =
                pattern.matches(text).filter_map(|number| number.get(1)?.as_str().parse().ok());
            numbers.fold(0, u64::saturating_add)
        };
        let failed = count(&self.failed);
        let skipped = self.skipped.as_ref().map_or(0, count);
        let all = self.all.as_ref().map_or(0, count);
        let rest = all.saturating_sub(failed).saturating_sub(skipped);
        let passed = self.passed.as_ref().map_or(rest, count);
        let totals = Totals { passed, failed, skipped };
        // unittest counts each failing subtest, so its failures can outnumber its tests.
        let run = match self.passed {
            Some(_) => passed.saturating_add(failed),
            None => all.saturating_sub(skipped),
        };
        Summary { offset, totals, run, not_run: rest.saturating_sub(passed) }
    }
}
