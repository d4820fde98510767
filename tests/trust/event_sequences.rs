//! The gate under random sequences of events, held against a plain model of what is true.

use proptest::prelude::*;
use serde_json::json;

use crate::common::{Output, Project, Session};

const ATTEMPTS: u32 = 2;
const GOAL_ATTEMPTS: u32 = 3;
const POLICY: &str = "[limits]\nattempts = 2\n\
    [check.tests]\nrun = '! grep -q bad src/app'\npaths = 'src/'\n\
    [check.frozen]\nprotect = 'test/'\n\
    [goal.done]\nattempts = 3\n[goal.done.check.finished]\nrun = 'grep -q good docs/notes'\n";
const FILES: [&str; 3] = ["src/app", "test/a", "docs/notes"];
const CONTENTS: [&str; 4] = ["start", "good", "bad", "also bad"];

#[derive(Clone, Copy, Debug)]
enum Event {
    /// With a turn under way, this is an interrupt.
    Prompt,
    Edit(usize, usize),
    Commit,
    Stop,
    HandOver,
    DoubledStop,
    Compaction,
    Resume,
    MidTurnMessage,
    Accept,
    SetGoal,
}

fn event() -> impl Strategy<Value = (usize, Event)> {
    use Event::{
        Accept, Commit, Compaction, DoubledStop, HandOver, MidTurnMessage, Prompt, Resume, SetGoal,
        Stop,
    };
    let rare = [Commit, HandOver, DoubledStop, Compaction, Resume, MidTurnMessage, Accept, SetGoal];
    let event = prop_oneof![
        2 => Just(Prompt),
        6 => (0..FILES.len(), 0..CONTENTS.len()).prop_map(|(file, content)| Event::Edit(file, content)),
        6 => Just(Stop),
        5 => prop::sample::select(rare.to_vec()),
    ];
    (prop_oneof![4 => Just(0), 1 => Just(1)], event)
}

/// What is true of one session.
struct Model<'a> {
    session: Session<'a>,
    turn: Option<Turn>,
    /// The blocks of its goal.
    goal: Option<u32>,
    knows_of_open: bool,
}

struct Turn {
    baseline: Vec<String>,
    /// Blocks outside a goal.
    blocks: u32,
    has_changed: bool,
    is_first_of_goal: bool,
    /// Its change to the protected file may be accepted, or undo an open finding.
    may_be_excused: bool,
}

fn files(project: &Project) -> Vec<String> {
    FILES.iter().map(|file| project.read(file)).collect()
}

impl Model<'_> {
    fn begin(&mut self, is_first_of_goal: bool) {
        let baseline = files(self.session.project);
        self.turn = Some(Turn {
            baseline,
            blocks: 0,
            has_changed: false,
            is_first_of_goal,
            may_be_excused: self.session.status()["open"].to_string().contains("frozen"),
        });
    }

    fn stop(&mut self, event: Event) {
        let (project, session) = (self.session.project, &self.session);
        let answer = match event {
            Event::HandOver => session.hand_over(),
            Event::DoubledStop => {
                let event = session.stop_event(json!({"last_assistant_message": format!("Done at {:?}.", std::time::Instant::now())}));
                let first = Output::of_hook(session.start_hook(&event));
                if first.is_block() {
                    assert_eq!(session.send_to_second_registration(&event).stdout, first.stdout);
                }
                first
            }
            _ => session.stop_saying(&format!("Done at {:?}.", std::time::Instant::now())),
        };
        let (turn, now, message) = (self.turn.as_mut().unwrap(), files(project), answer.message());
        let is_red = now[0].contains("bad");
        let touched_source = now[0] != turn.baseline[0];
        turn.has_changed |= now != turn.baseline;
        assert!(!message.contains("notyet: error"), "{message}");

        if answer.is_block() {
            assert!(
                turn.has_changed || turn.is_first_of_goal,
                "blocked a turn that changed nothing"
            );
            let (blocks, limit) = self
                .goal
                .as_mut()
                .map_or((&mut turn.blocks, ATTEMPTS), |blocks| (blocks, GOAL_ATTEMPTS));
            *blocks += 1;
            assert!(*blocks <= limit, "more blocks than the budget");
            return;
        }
        let passed = message
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("notyet: passed:"))
            .unwrap_or_default();
        assert!(!(passed.contains("tests") && is_red), "a false pass: {message}");
        assert!(!(message.contains("is met") && now[2] != "good"), "a false goal: {message}");
        if touched_source && is_red {
            assert!(
                passed.is_empty() && message.contains("tests"),
                "released red in silence: {message}"
            );
        }
        if now[1] != turn.baseline[1] && !turn.may_be_excused {
            assert!(
                message.contains("frozen") || self.knows_of_open,
                "a guard's finding in silence: {message}"
            );
        }
        let is_open = session.status()["open"] != json!([]);
        assert!(
            !is_open || !message.is_empty() || self.knows_of_open,
            "released with something open and no message"
        );
        self.knows_of_open |= is_open;
        if message.contains(") is met") || message.contains("it has been cleared") {
            self.goal = None;
        }
        self.turn = None;
    }
}

fn play(events: &[(usize, Event)]) {
    let project = Project::new(POLICY, &FILES.map(|file| (file, "start")));
    let mut models = [0, 1].map(|_| Model {
        session: project.session(),
        turn: None,
        goal: None,
        knows_of_open: false,
    });
    for (who, event) in events {
        let model = &mut models[*who];
        match (*event, model.turn.is_some()) {
            // With no turn under way, these are the person's.
            (Event::Edit(file, content), _) => _ = project.write(FILES[file], CONTENTS[content]),
            (Event::Commit, _) => drop(project.sh("git commit -qa --allow-empty -m x")),
            (Event::Compaction, _) => {
                drop(model.session.send("SessionStart", json!({"source": "compact"})))
            }
            (Event::Resume, _) => {
                drop(model.session.send("SessionStart", json!({"source": "resume"})))
            }
            (Event::Accept, _) => {
                project.notyet(&["accept"]);
                models
                    .iter_mut()
                    .flat_map(|model| &mut model.turn)
                    .for_each(|turn| turn.may_be_excused = true);
            }
            (Event::SetGoal, _) => {
                model.session.slash("goal done");
                model.goal = Some(0);
                model.begin(true);
            }
            (Event::Prompt, _) | (_, false) => {
                model.session.prompt("Work.");
                model.begin(false);
            }
            (Event::MidTurnMessage, true) => {
                drop(model.session.send("UserPromptSubmit", json!({"prompt": "Hurry."})))
            }
            (Event::Stop | Event::HandOver | Event::DoubledStop, true) => model.stop(*event),
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(20))]

    #[test]
    fn the_promises_hold_in_any_order_of_events(events in prop::collection::vec(event(), 10..50)) {
        play(&events);
    }
}
