//! Was the green earned? When the agent changes the files that define a check, their originals
//! are run against the new code, in a private copy. docs/originals.md has the rules.

mod build_folder;
mod bypass;
mod code;
mod copy;
mod data;
mod definition;
mod edit;
mod examples;
mod excuses;
mod fitted;
mod fresh;
mod hindsight;
mod layouts;
mod left_out;
mod marker;
mod names;
mod naming;
mod no_tests;
mod outline;
mod passing;
mod request;
mod review;
mod ruling;
mod script_edits;
mod scripts;
mod selection;
mod setting;
mod settings_trial;
mod skip;
mod special_case;
mod suite;
mod suppression;
mod surroundings;
mod suspect;
mod table;
mod trial;
mod unfit;
mod variables;
mod wording;

pub use definition::{defined_by, defines, is_defined, naming_passes, watched};
pub use edit::SideCache;
pub use naming::is_new_test;
pub use no_tests::has_no_test_yet;
pub use request::{Block, Receipt, Request, Review, prompt_words};
pub use review::review;
