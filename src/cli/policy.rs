//! `notyet policy`.

use super::caller::Caller;
use super::{Exit, say};
use crate::error::Result;
use crate::{gate, policy};

pub fn run() -> Result<Exit> {
    let caller = Caller::detect()?;
    let in_force = gate::policy_in_force(&caller.project()?, caller.own_session())?;
    say(policy::render(&in_force).trim_end());
    Ok(Exit::Passed)
}
