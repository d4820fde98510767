//! What git knows: the repository, its index, its objects and its history.

mod authorship;
mod commit;
mod head;
mod index;
mod kept;
mod line_delta;
mod mark;
mod objects;
mod own_commits;
mod reflog;
mod repo;
mod settings;

pub use authorship::Theirs;
pub use head::Head;
pub(super) use index::{Below, Index};
pub use objects::TreeListing;
pub use own_commits::Worktrees;
pub use repo::Repo;
pub(super) use settings::Settings;
