use crate::{read, trace};
use jeton_view::{Capture, Recording};
use jeton_workbench::Workbench;
use serde_json::{Value, json};
use std::io::Write;

fn data(trace: &str, window: &str) -> Value {
    serde_json::to_value(read(trace, window).unwrap()).unwrap()
}

#[test]
fn a_window_opens_with_what_came_before() {
    // After the 4 starts and one delivery, which forwards 4's claim.
    let data = data(&trace("chang-roberts ring:4 --ids descending --delay unit"), "6..7");
    assert_eq!((&data["skipped"], &data["total"]), (&json!(5), &json!(18)));
    assert_eq!(data["events"]["node"].as_array().unwrap().len(), 2);
    assert_eq!(data["opening"]["sent"], json!([["Elect", 5]]));
    assert_eq!(data["opening"]["in_transit"].as_array().unwrap().len(), 4);
    assert_eq!(data["opening"]["nodes"][1]["state"], "Beaten");
}

#[test]
fn a_trace_that_does_not_replay_is_shown_but_not_vouched_for() {
    let honest = trace("echo path:3");
    assert_eq!(data(&honest, "..")["properties"][0]["verdict"], "holds");
    for other in [honest.replace("Yes", "No"), honest.replace("\"echo\"", "\"mine.py\"")] {
        let data = data(&other, "..");
        assert_eq!(data["events"]["node"].as_array().unwrap().len(), 5);
        assert_eq!((&data["properties"], &data["bounds"]), (&json!([]), &json!([])));
    }
}

#[test]
fn bad_traces_and_windows_are_refused_by_cause() {
    let good = trace("echo path:3");
    for (trace, window, cause) in [
        (&good.replace("\"to\":2", "\"to\":3")[..], "..", "names a node beyond its 3"),
        (&good.replace("\"node\":2", "\"node\":9"), "..", "names a node beyond its 3"),
        (&good[..good.len() - 30], "..", "cut off"),
        ("a,b\n", "..", "not a Jeton trace"),
        (&good, "6..", "the trace has 5"),
        (&good, "4..2", "ends before it starts"),
        (&good, "four", "FROM..TO"),
        (&trace("echo ring:20001 --max-events 1"), "..", "too large to draw"),
    ] {
        let refusal = read(trace, window).unwrap_err().0;
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn too_long_a_trace_names_a_window_and_still_reaches_its_file() {
    let header = trace("echo path:2").lines().next().unwrap().to_owned();
    let events = "{\"node\":0,\"event\":\"start\"}\n".repeat(Recording::MAX_STEPS + 10);
    let long = format!("{header}\n{events}{{\"end\":{{\"completed\":[]}}}}\n");
    assert!(read(&long, "..").unwrap_err().0.ends_with("--window 1..250000"));
    assert_eq!(data(&long, "250001..")["events"]["node"].as_array().unwrap().len(), 10);

    let mut file = Vec::new();
    let mut capture = Capture::new(Some(&mut file));
    capture.write_all(long.as_bytes()).unwrap();
    assert!(capture.page(&Workbench::new()).unwrap_err().0.contains("--window"));
    assert_eq!(file, long.as_bytes());
}

#[test]
fn what_repeats_is_kept_once() {
    let trace = trace("chang-roberts ring:100 --ids descending");
    let packed = data(&trace, "..")["events"].clone();
    // 100 claims and one announcement, 3 states, and 3 sorts of step: start, deliver and halt.
    assert_eq!(packed["values"].as_array().unwrap().len(), 101 + 3 + 3);
    assert_eq!(packed["sent"]["to"].as_array().unwrap().len(), 100 * 101 / 2 + 100);
}
