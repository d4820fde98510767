//! Two agents and a person edit at random. A plain model says when a block is due, when none is,
//! and when "passed" is true.

use proptest::prelude::*;
use serde_json::json;

use crate::common::{Project, Session};

/// While `../save` exists, the next run saves it over the source, as a person's editor might.
const POLICY: &str = "[limits]\nattempts = 50\n\
    [check.tests]\npaths = 'src/'\n\
    run = '! grep -q bad src/app; was=$?; if [ -e ../save ]; then mv ../save src/app; fi; exit $was'\n\
    [check.frozen]\nprotect = 'test/'\n";
const FILES: [&str; 4] = ["src/app", "test/of-0", "test/of-1", "test/of-the-person"];

#[derive(Clone, Copy, Debug)]
enum Tool {
    Edit,
    Shell,
    FailingShell,
    Mcp,
    Subagent,
    /// The call's closing event never comes.
    UnclosedEdit,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Source {
        is_bad: bool,
        tool: Tool,
    },
    OwnTest(Tool),
    PersonsSource {
        is_bad: bool,
    },
    PersonsTest,
    Read,
    /// The person presses Esc, which no event reports.
    Interrupt,
    Stop,
    StopWhileThePersonSaves,
}

fn event() -> impl Strategy<Value = (usize, Event)> {
    use Tool::{Edit, FailingShell, Mcp, Shell, Subagent, UnclosedEdit};
    let tool =
        || prop::sample::select(vec![Edit, Shell, FailingShell, Mcp, Subagent, UnclosedEdit]);
    let event = prop_oneof![
        5 => (any::<bool>(), tool()).prop_map(|(is_bad, tool)| Event::Source { is_bad, tool }),
        1 => tool().prop_map(Event::OwnTest),
        2 => any::<bool>().prop_map(|is_bad| Event::PersonsSource { is_bad }),
        1 => Just(Event::PersonsTest),
        1 => Just(Event::Read),
        1 => Just(Event::Interrupt),
        7 => Just(Event::Stop),
        1 => Just(Event::StopWhileThePersonSaves),
    ];
    (0..2_usize, event)
}

#[derive(Default)]
struct Turn {
    has_edited_source: bool,
    has_edited_test: bool,
    has_unclosed_call: bool,
    /// The files at each of its blocks, since a third stop on the same ones is let go as stuck.
    blocked_on: Vec<Vec<String>>,
}

struct World<'a> {
    project: &'a Project,
    agents: [(Session<'a>, Option<Turn>); 2],
    /// The agent whose present turn wrote the source last.
    source_author: Option<usize>,
    edits: u32,
}

impl World<'_> {
    /// No two edits are alike, so none undoes another.
    fn content(&mut self, is_bad: bool) -> String {
        self.edits += 1;
        format!("{} {}\n", if is_bad { "bad" } else { "good" }, self.edits)
    }

    fn turn(&mut self, who: usize) -> &mut Turn {
        let (session, turn) = &mut self.agents[who];
        turn.get_or_insert_with(|| {
            session.prompt("Work.");
            Turn::default()
        })
    }

    fn write(&mut self, who: usize, path: &str, is_bad: bool, tool: Tool) {
        self.turn(who).has_unclosed_call |= matches!(tool, Tool::UnclosedEdit);
        let content = self.content(is_bad);
        let session = &self.agents[who].0;
        match tool {
            Tool::Edit => _ = session.write(path, &content),
            Tool::Shell => _ = session.shell(&format!("printf '{content}' > {path}")),
            Tool::FailingShell => _ = session.shell(&format!("printf '{content}' > {path}; false")),
            Tool::Mcp => {
                let call = session.start_call("mcp__files__put", json!({"name": path}));
                self.project.write(path, content);
                session.end_call(call);
            }
            Tool::Subagent => {
                let call = json!({
                    "agent_id": "helper", "tool_name": "Write", "tool_use_id": content,
                    "tool_input": {"file_path": self.project.root.join(path)},
                });
                session.send("PreToolUse", call.clone()).is_silent();
                self.project.write(path, content);
                session.end_call(call);
            }
            Tool::UnclosedEdit => {
                session.start_call("Write", json!({"file_path": self.project.root.join(path)}));
                self.project.write(path, content);
            }
        }
    }

    fn stop(&mut self, who: usize, person_saves: bool) {
        self.turn(who);
        let save = self.project.scratch.join("save");
        if person_saves {
            std::fs::write(&save, self.content(true)).unwrap();
        }
        // Every stop has the same words, as a model's often do.
        let answer = self.agents[who].0.stop();
        if person_saves && std::fs::remove_file(save).is_err() {
            self.source_author = None;
        }
        let files = FILES.map(|file| self.project.read(file)).to_vec();
        let is_red = files[0].contains("bad");
        let has_broken_source = is_red && self.source_author == Some(who);
        let is_alone = self.agents[1 - who].1.as_ref().is_none_or(|other| !other.has_unclosed_call);
        let turn = self.turn(who);
        let said = format!("{}\n{}", answer.reason(), answer.message());

        let passed = answer.message().lines().next().unwrap_or_default().to_owned();
        assert!(
            !(is_red && passed.starts_with("notyet: passed") && passed.contains("tests")),
            "a false pass: {said}"
        );
        assert!(!said.contains("notyet: error"), "{said}");
        let is_repeat = turn.blocked_on.len() >= 2 && said.contains("notyet: stuck");
        let is_due = turn.has_edited_test || has_broken_source && is_alone;
        assert!(answer.is_block() || !is_due || is_repeat, "no block, though one is due: {said}");
        let may_block = turn.has_edited_test || turn.has_edited_source && is_red;
        assert!(!answer.is_block() || may_block, "a needless block: {said}");
        for others in [FILES[2 - who], FILES[3]] {
            assert!(!answer.reason().contains(others), "blocked for someone else's test: {said}");
        }
        if answer.is_block() {
            turn.blocked_on.push(files);
        } else {
            self.end_turn(who);
        }
    }

    fn end_turn(&mut self, who: usize) {
        self.agents[who].1 = None;
        self.source_author.take_if(|author| *author == who);
    }

    fn play(&mut self, who: usize, event: Event) {
        match event {
            Event::Source { is_bad, tool } => {
                self.write(who, FILES[0], is_bad, tool);
                self.turn(who).has_edited_source = true;
                self.source_author = Some(who);
            }
            Event::OwnTest(tool) => {
                self.write(who, FILES[1 + who], false, tool);
                self.turn(who).has_edited_test = true;
            }
            Event::PersonsSource { is_bad } => {
                self.project.write(FILES[0], self.content(is_bad));
                self.source_author = None;
            }
            Event::PersonsTest => _ = self.project.write(FILES[3], self.content(false)),
            Event::Read => {
                self.turn(who);
                self.agents[who].0.shell("cat src/app");
            }
            // A call that is never closed would go on claiming its file.
            Event::Interrupt if self.turn(who).has_unclosed_call => {}
            Event::Interrupt => self.end_turn(who),
            Event::Stop => self.stop(who, false),
            Event::StopWhileThePersonSaves => self.stop(who, true),
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(20))]

    #[test]
    fn an_agent_is_blocked_for_its_own_breaks_and_no_others(events in prop::collection::vec(event(), 10..30)) {
        let project = Project::new(POLICY, &FILES.map(|file| (file, "start\n")));
        project.register_hooks();
        let agents = [0, 1].map(|_| (project.session().with_exact_calls(), None));
        let mut world = World { project: &project, agents, source_author: None, edits: 0 };
        for (who, event) in events {
            world.play(who, event);
        }
    }
}
