//! Asks of each green command whether it would be green with its original tests and settings.

use std::collections::BTreeSet;
use std::time::Instant;

use super::commands;
use super::guards::Guards;
use crate::check::originals::{self, Block, Request, Review, SideCache};
use crate::check::{CheckResult, Status};
use crate::error::Result;
use crate::model::{Attribution, InForce, Session, Turn};
use crate::policy::Check;
use crate::rules::Why;
use crate::rules::{Evaluated, Evaluation, records, review};
use crate::state::Checkout;
use crate::tree::{Change, Tree};
use crate::{store, text};

pub struct Originals<'a> {
    pub rules: &'a InForce,
    /// `None` for a branch.
    pub session: Option<&'a str>,
    pub changes: &'a Attribution,
    /// Only the checks that were asked for by name are in play.
    pub is_partial: bool,
    pub sides: SideCache,
}

impl Originals<'_> {
    /// Adds what would be sent back to `evaluation`, and the receipts to the checks' own results.
    pub fn add_to(
        &self,
        checkout: &mut Checkout,
        evaluation: &mut Evaluation,
        deadline: &dyn Fn() -> Instant,
    ) -> Result<()> {
        let mut said = BTreeSet::new();
        for check in self.rules.checks().filter(|check| originals::is_defined(check)) {
            let session = self.session.map(|id| checkout.state.sessions.get(id)).transpose()?;
            let turn = session.and_then(Session::turn).cloned();
            let own = review::changes(check, self.changes, turn.as_ref());
            let position =
                evaluation.in_play.iter().position(|evaluated| evaluated.result.name == check.name);
            let evaluated = position.map(|position| &evaluation.in_play[position]);
            let record = records::of(&checkout.state.ledger, check);
            let reviewed = match evaluated {
                Some(evaluated)
                    if !own.is_empty() && review::is_due(evaluated, record, self.session) =>
                {
                    let failing = review::failing_before(check, evaluated, turn.as_ref());
                    Some(self.review(
                        checkout,
                        check,
                        turn.as_ref(),
                        &own,
                        &failing,
                        evaluation,
                        deadline,
                    )?)
                }
                // It is red, or was not looked at, so what an earlier review found still stands.
                _ if !own.is_empty()
                    && (evaluated.is_some_and(|it| !it.result.is_skipped()) || self.is_partial) =>
                {
                    continue;
                }
                _ => None,
            };
            let was_reviewed = reviewed.is_some();
            let mut found = match reviewed.transpose() {
                Ok(found) => found.unwrap_or_default(),
                Err(error) => {
                    let unverified = CheckResult::new(check, Status::Unverified(error.cause));
                    let result = review::result(check, review::Kind::SentBack, unverified);
                    evaluation.in_play.push(Evaluated::new(result, Why::AgentChanged));
                    continue;
                }
            };
            // Several checks may find the same fault in a script or a workflow.
            found.sent_back.retain(|finding| said.insert(finding.id.clone()));
            found.lasting.retain(|finding| said.insert(finding.id.clone()));
            found.receipts.retain(|receipt| said.insert(receipt.text.clone()));
            if let Some(position) = position {
                evaluation.in_play[position].result.receipts = std::mem::take(&mut found.receipts);
            }
            self.add_findings(checkout, check, found, was_reviewed, evaluation)?;
        }
        Ok(())
    }

    /// The outer error is one of our state, and the inner one is the review's.
    #[expect(clippy::too_many_arguments, reason = "each is a part of the request")]
    fn review(
        &self,
        checkout: &mut Checkout,
        check: &Check,
        turn: Option<&Turn>,
        own: &[Change],
        failing_before: &[String],
        evaluation: &Evaluation,
        deadline: &dyn Fn() -> Instant,
    ) -> Result<Result<Review>> {
        let project = checkout.project.clone();
        let output = store::read(&project.log_path(&check.name))?.unwrap_or_default();
        let blocks = turn.map_or(&[][..], |turn| turn.attempts().blocked(&check.name)).iter();
        let blocks: Vec<Block> = blocks
            .filter_map(|block| {
                Some(Block { snapshot: block.snapshot?, failures: block.findings.clone() })
            })
            .collect();
        let prompt_had = |word: &str| {
            turn.is_some_and(|turn| {
                turn.opening().prompt_words.contains(&text::short_digest(word.as_bytes()))
            })
        };
        let review = |tree: &Tree, deadline| {
            let request = Request {
                check,
                tree,
                now: evaluation.now,
                changes: own,
                all_changes: &self.changes.net(),
                output: &text::decode(&output),
                blocks: &blocks,
                failing_before,
                passed_before: turn.is_some_and(|it| it.opening().passing.contains(&check.name)),
                accepted: &self.rules.accepted,
                prompt_had: &prompt_had,
                cache_dir: &project.dir.join("originals"),
                env: &commands::environment(&project),
                deadline,
            };
            originals::review(&request, &self.sides)
        };
        // Most reviews only read, and are over sooner than the state could be saved and let go.
        match review(&checkout.tree, None) {
            Ok(Review { needs_runs: true, .. }) => {
                checkout.unlocked(|tree| review(tree, Some(deadline())))
            }
            done => Ok(done),
        }
    }

    fn add_findings(
        &self,
        checkout: &Checkout,
        check: &Check,
        found: Review,
        was_reviewed: bool,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        let session = self.session.map(|id| checkout.state.sessions.get(id)).transpose()?;
        for (kind, found) in
            [(review::Kind::SentBack, found.sent_back), (review::Kind::Lasting, found.lasting)]
        {
            if found.is_empty() && !checkout.state.ledger.is_open(&kind.name(&check.name)) {
                continue;
            }
            let guards =
                Guards::new(checkout, session, self.changes, evaluation.now, session.is_some())?;
            let result = review::blame(guards.context(), check, kind, found, was_reviewed);
            if result.findings().iter().all(|finding| finding.blame.is_known()) {
                evaluation.unreported.push(result);
            } else {
                evaluation.in_play.push(Evaluated::new(result, Why::AgentChanged));
            }
        }
        Ok(())
    }
}
