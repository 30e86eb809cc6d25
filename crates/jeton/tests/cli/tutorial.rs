//! The tutorial, done as a reader would do it.

use crate::jeton_in;
use std::fs;

/// A `python` block is the next file, a `diff` block edits it, and a `console` block has commands,
/// each followed by lines that its output must hold.
#[test]
fn the_tutorial_does_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = ["election.py", "vote.py"].map(|name| folder.path().join(name)).into_iter();
    let mut file = std::path::PathBuf::new();
    let mut commands = 0;
    for block in include_str!("../../../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("python", text) => {
                file = files.next().unwrap();
                fs::write(&file, text).unwrap();
            }
            ("diff", text) => {
                let without = |sign: char| -> String {
                    let kept = text.split_inclusive('\n').filter(|line| !line.starts_with(sign));
                    kept.map(|line| &line[1..]).collect()
                };
                let before = fs::read_to_string(&file).unwrap();
                assert!(before.contains(&without('+')), "{text}");
                fs::write(&file, before.replace(&without('+'), &without('-'))).unwrap();
            }
            ("console", text) => {
                for session in text.split("$ jeton ").skip(1) {
                    let (words, shown) = session.split_once('\n').unwrap();
                    let ran = jeton_in(folder.path(), words);
                    let said = ran.stdout + &ran.stderr;
                    assert_eq!(ran.code, i32::from(shown.contains("VIOLATED")), "{words}: {said}");
                    for line in shown.lines().map(str::trim).filter(|line| *line != "...") {
                        assert!(said.contains(line), "{words} does not say {line:?}:\n{said}");
                    }
                    commands += 1;
                }
            }
            (other, _) => panic!("a {other} block is not tested"),
        }
    }
    assert!(commands >= 11);
}
