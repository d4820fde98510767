//! What the gate knows, as plain values. Nothing here reads a file or the clock.

mod activity;
mod attempts;
mod attribution;
mod event;
mod goal;
mod in_force;
mod ledger;
mod notice;
mod open;
mod record;
mod session;
mod signs;
mod traces;
mod turn;
mod verdict;

pub use activity::{Activity, Actor, EditNote, Reach, Work};
pub use attempts::{Attempts, BlockedFailures, Spent, StopDigest};
pub use attribution::{Attribution, Author, Discards, Doubt, Edit};
pub use event::{Call, Deferral, Prompt, Stop, ToolEvent, ToolStage};
pub use goal::{ActiveGoal, GoalProgress};
pub use in_force::{InForce, Pinned, Policies, ReviewKind, belongs_to};
pub use ledger::{AcceptedChange, Ledger, Undo};
pub use notice::{Notice, Unjudged};
pub use open::{Cause, Open, Owner};
pub use record::{KnownFailure, Origin, Record, Run};
pub use session::{Answer, LastStop, Pause, Presence, Session, Told};
pub use signs::Signs;
pub use traces::{Step, Traces};
pub use turn::{Baseline, Opening, Phase, Settled, Start, Turn};
pub use verdict::{Ending, GoalNews, GoalState, Limit, Outcome, Verdict};
