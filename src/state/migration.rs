//! From format version 1 to version 2. A key that is not named here means the same in both.

use serde_json::{Map, Value, json};

pub fn state_from_1(old: Value) -> Value {
    let sessions = items(&old["sessions"]);
    let checkout = &old["checkout"];
    let undo = |session: &Value| {
        json!({
            "session": session["id"],
            "changes": session["last_changes"],
            "head": checkout["head"],
            "is_discard": false,
            "at": session["last_seen"],
        })
    };
    let with_changes =
        sessions.iter().filter(|session| !items(&session["last_changes"]).is_empty());
    let notices = items(&checkout["notices"]).iter().map(|text| json!({"text": text}));
    let changed = json!({
        "policies": {"current": checkout["pinned"], "texts": checkout["texts"], "unmatched": checkout["unmatched"]},
        "undo": with_changes.map(undo).collect::<Value>(),
        "notices": notices.collect::<Value>(),
        // Its passes took no account of ignored files, so none can be trusted.
        "passes": {},
    });
    json!({
        "version": 2,
        "checkout": with(checkout, changed),
        "sessions": sessions.iter().cloned().map(session_from_1).collect::<Value>(),
    })
}

pub fn session_from_1(old: Value) -> Value {
    let if_present = |key: &str, convert: fn(&Value) -> Value| {
        old.get(key).filter(|value| value.is_object()).map(convert)
    };
    let changed = json!({
        "pause": {"everything": old["is_paused"]},
        "told": {"open": old["has_recalled"], "goal_words": old["applied_goal_words"]},
        "goal": if_present("goal", |goal| with(goal, json!({"progress": goal}))),
        "turn": if_present("turn", turn_from_1),
        "last_stop": if_present("last_stop", |last| with(last, json!({"limit": last["limit"].as_u64().filter(|limit| *limit > 0)}))),
    });
    with(&old, changed)
}

fn turn_from_1(old: &Value) -> Value {
    let progress = &old["progress"];
    let stops =
        items(&progress["stops"]).iter().map(|stop| json!({"files": stop[0], "findings": stop[1]}));
    // Version 1 did not keep what a block had shown, so a hand-over covers all of such a check.
    let failed = items(&progress["failed"]).iter().filter(|_| progress["spent"]["blocks"] != 0);
    let blocked = failed
        .filter_map(|check| Some((check.as_str()?, json!([{"findings": [], "is_cut": true}]))));
    let attempts = json!({
        "held": progress["failed"],
        "stops": stops.collect::<Value>(),
        "blocked": blocked.collect::<Value>(),
    });
    let changed = json!({
        "settled": {
            "judged": progress["judged_files"],
            "noted": progress["noted_files"],
            "awaits_subagent": progress["awaits_subagent"],
        },
        "inherited": progress["inherited"],
        "traces": traces_from_1(old, progress),
        "attempts": with(progress, attempts),
    });
    with(old, changed)
}

fn traces_from_1(turn: &Value, progress: &Value) -> Value {
    let doubts = [
        ("first_stop", progress["checks_everything"] == true),
        ("persons_command", turn["start"] == "no_prompt"),
        ("shared_checkout", progress["is_shared"] == true),
        ("prompt_not_seen", progress["is_unsure"] == true && turn["start"] != "no_prompt"),
        ("abandoned", !items(&progress["unsure_paths"]).is_empty()),
    ];
    let settled = progress["not_the_agents"].as_object().into_iter().flatten();
    let steps =
        settled.map(|(path, left)| (path.as_str(), json!([{"author": "approved", "after": left}])));
    json!({
        "doubts": doubts.iter().filter(|(_, holds)| *holds).map(|(doubt, _)| *doubt).collect::<Value>(),
        "steps": steps.collect::<Value>(),
        "own_commits": progress["own_commits"],
    })
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The members of `old`, with those of `changed` added or in their place.
fn with(old: &Value, changed: Value) -> Value {
    let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
    Value::Object(members(old).into_iter().chain(members(&changed)).collect::<Map<_, _>>())
}
