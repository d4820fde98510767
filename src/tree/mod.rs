//! The project's files: snapshots by content, their differences, and git.

mod bulk_read;
mod committed;
mod content;
mod diff;
mod disk;
pub mod git;
mod ignore;
mod ignored_changes;
mod memory;
mod pack;
mod path;
mod record;
mod repositories;
mod restore;
mod sweep;
mod uncommitted;
mod version;
mod watched;
mod work_tree;

pub use disk::Stat;
pub use memory::Memory;
pub use pack::Snapshot;
pub use path::RelPath;
pub use restore::{Undoing, Undone};
pub use uncommitted::Fate;
pub use version::{Change, FileKind, Id, Version};
pub use watched::Watched;
pub use work_tree::{NewRules, Tree};
