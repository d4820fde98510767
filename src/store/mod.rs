//! The user's state directory: private files, written atomically, under locks.

mod contents;
mod files;
mod lock;

pub use contents::{Contents, MAX_SAVED_BYTES};
pub use files::{
    STATE_VARIABLE, create_private_dir, epoch_ms, file_name, now, open_private, read, state_dir,
    unwritable, write_private, write_user_file,
};
pub use lock::Lock;
