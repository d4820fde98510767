//! An agent uses git at random around the person's uncommitted work. A plain model says what
//! blocks, what is told, and what `restore` brings back.

use proptest::prelude::*;
use serde_json::json;

use crate::common::{Project, Session};

const POLICY: &str =
    "[check.tests]\nrun = 'true'\npaths = 'src/'\n[check.frozen]\nprotect = 'test/'\n";
const MOST_TURNS: usize = 3;
const PERSONS_TEXT: &str = "the person's\n";

#[derive(Clone, Copy, Debug)]
enum Action {
    CommitSource,
    CommitSkipInWorktree,
    Merge,
    Stash,
    Discard,
    Clone,
}

#[derive(Clone, Debug)]
struct Turn {
    person_works_before: bool,
    actions: Vec<Action>,
    background_job_edits_a_test: bool,
}

fn turn() -> impl Strategy<Value = Turn> {
    use Action::{Clone, CommitSkipInWorktree, CommitSource, Discard, Merge, Stash};
    let all = vec![CommitSource, CommitSkipInWorktree, Merge, Stash, Discard, Clone];
    let actions = prop::collection::vec(prop::sample::select(all), 1..4);
    (prop::bool::weighted(0.7), actions, prop::bool::weighted(0.2)).prop_map(
        |(person_works_before, actions, background_job_edits_a_test)| Turn {
            person_works_before,
            actions,
            background_job_edits_a_test,
        },
    )
}

#[derive(Default)]
struct World {
    /// Makes each name and content new.
    steps: usize,
    uncommitted: Vec<String>,
    /// The branches that hold a skip, each named like its test.
    unmerged: Vec<String>,
    merged_in_turn: Vec<String>,
    discarded_in_turn: Vec<String>,
    discarded: Vec<String>,
}

impl World {
    fn act(&mut self, agent: &Session, action: Action) {
        self.steps += 1;
        let step = self.steps;
        let script = match action {
            Action::CommitSource => format!("echo {step} > src/app; git commit -qm work src/app"),
            Action::CommitSkipInWorktree => {
                let test = format!("test/t{step}");
                self.unmerged.push(test.clone());
                format!(
                    "git worktree add -q -b {test} ../side{step}; cd ../side{step}
                    echo skip > {test}; git commit -qam skip"
                )
            }
            Action::Merge => {
                let merges = self.unmerged.iter().map(|it| format!("git merge -q --no-edit {it};"));
                let script = merges.collect::<String>() + "true";
                self.merged_in_turn.append(&mut self.unmerged);
                script
            }
            Action::Stash => {
                self.uncommitted.clear();
                "git stash -qu".into()
            }
            Action::Discard => {
                self.discarded_in_turn.append(&mut self.uncommitted);
                "git checkout -q . && git clean -qfd".into()
            }
            Action::Clone => format!("git clone -q . tmp/copy{step}"),
        };
        agent.shell(&script).exits(0);
    }

    fn play(&mut self, agent: &Session, number: usize, turn: &Turn) {
        let project = agent.project;
        if turn.person_works_before {
            for path in [format!("notes{number}"), format!("draft{number}")] {
                project.write(&path, format!("{PERSONS_TEXT}{path}"));
                self.uncommitted.push(path);
            }
        }
        agent.prompt("Work.");
        turn.actions.iter().for_each(|action| self.act(agent, *action));
        let jobs_test = format!("test/job{number}");
        if turn.background_job_edits_a_test {
            let input = json!({"command": "./watch", "run_in_background": true});
            let mut call = agent.start_call("Bash", input);
            call["tool_response"] = json!({"backgroundTaskId": "job"});
            agent.end_call(call);
            project.write(&jobs_test, "skip\n");
        }

        let answer = agent.stop();
        let mut said = answer.reason() + &answer.message();
        assert_eq!(answer.is_block(), !self.merged_in_turn.is_empty(), "{said}");
        for test in self.merged_in_turn.drain(..) {
            answer.blocks(&format!("{test} was changed"));
        }
        if answer.is_block() {
            said += &agent.hand_over().lets_go().message();
        }
        assert_eq!(said.contains("discarded"), !self.discarded_in_turn.is_empty(), "{said}");
        self.discarded.append(&mut self.discarded_in_turn);
        if turn.background_job_edits_a_test {
            project.notyet(&["status"]).exits(1).prints(&jobs_test);
            project.sh(&format!("git commit -qm job {jobs_test}"));
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(15))]

    #[test]
    fn only_a_merged_skip_blocks_and_discarded_work_comes_back(
        turns in prop::collection::vec(turn(), 1..=MOST_TURNS),
    ) {
        let project = Project::new(POLICY, &[("src/app", "0\n")]);
        project.sh("mkdir test; for n in $(seq 0 9); do for f in notes test/t test/job; do echo $f$n > $f$n; done; done");
        project.register_hooks();
        let agent = project.session().with_exact_calls();
        let mut world = World::default();
        for (number, turn) in turns.iter().enumerate() {
            world.play(&agent, number, turn);
        }
        for path in world.discarded {
            project.notyet(&["restore", &path]).exits(0);
            prop_assert_eq!(project.read(&path), format!("{PERSONS_TEXT}{path}"));
        }
    }
}
