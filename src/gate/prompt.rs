//! A prompt, which begins a turn or goes on with one.

use super::briefing::{self, Briefing};
use super::goal;
use super::steps::locate::{self, Lookup};
use super::steps::turn::{self, Beginning};
use super::surroundings::Surroundings;
use crate::error::{Error, Result};
use crate::model::{Call, Notice, Prompt, Start};
use crate::policy::Goal;
use crate::rules::turn_start;
use crate::state::{Checkout, cleanup};

/// The answer to a prompt.
#[derive(Default)]
pub struct Greeting {
    /// For the person.
    pub news: Vec<Notice>,
    /// What the agent has not been told yet.
    pub briefing: Briefing,
    pub new_goal: Option<Goal>,
    /// What is wrong with `NOTYET_GOAL`. The model must then not be called.
    pub bad_goal: Option<Error>,
}

pub fn prompt(call: &Call, prompt: &Prompt, around: &dyn Surroundings) -> Result<Greeting> {
    let Some(project) = locate::for_call(call, Lookup::Start)? else {
        return Ok(Greeting::default());
    };
    let id = &call.session;
    Checkout::with(&project, |checkout| {
        checkout.hear(call)?;
        checkout.state.sessions.get_mut(id)?.note_prompts_are_seen();
        let mut greeting = Greeting {
            bad_goal: goal::set_from_environment(checkout, call).err(),
            ..Greeting::default()
        };
        if greeting.bad_goal.is_some() {
            return Ok(greeting);
        }
        if turn_start::prompt_continues_turn(
            checkout.state.sessions.get(id)?,
            call.turn.as_ref(),
            prompt,
        ) {
            turn::resume(checkout, call)?;
        } else {
            let (start, words) = match prompt {
                Prompt::Command => (Start::Command, ""),
                Prompt::Notification => (Start::Prompt, ""),
                Prompt::Text(text) => (Start::Prompt, text.as_str()),
            };
            let registers_tools = around.registers_tools(&call.start_dir);
            greeting.news =
                turn::begin(checkout, call, &Beginning { start, prompt: words, registers_tools })?;
        }
        if let Prompt::Command = prompt {
            // The host drops this answer if the command is answered without the model.
            greeting.news.drain(..).for_each(|news| checkout.state.notify(news));
        } else {
            greeting.briefing = briefing::at_prompt(checkout, id, around)?;
            greeting.new_goal = goal::take_briefing(&mut checkout.state, id)?;
        }
        cleanup::tidy(checkout)?;
        Ok(greeting)
    })
}
