//! The commands that a project's CI runs on each change.

mod action;
mod expression;
mod github;
mod gitlab;
mod job;
mod matrix;

pub use job::{Ci, Job};

pub fn read(root: super::folder::Folder) -> Ci {
    let mut ci = Ci::default();
    github::read(root, &mut ci);
    gitlab::read(root, &mut ci);
    ci
}
