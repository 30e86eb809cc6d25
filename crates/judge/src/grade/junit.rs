//! Grades as JUnit XML, which course servers and CI read.

use super::{Grade, Mark, Standing};
use quick_xml::Writer;
use std::io::{Result, Write};

/// Writes one test suite for each of `grades`. A test that did not pass is never merely skipped.
pub fn junit(title: &str, grades: &[Grade], output: &mut dyn Write) -> Result<()> {
    writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let mut writer = Writer::new_with_indent(output, ' ', 2);
    let suites = writer.create_element("testsuites").with_attribute(("name", &*legal(title)));
    suites
        .write_inner_content(|writer| grades.iter().try_for_each(|grade| suite(writer, grade)))?;
    writeln!(writer.into_inner())
}

fn element(mark: &Mark) -> Option<&'static str> {
    match mark.standing {
        Standing::Passed => None,
        Standing::Failed => Some("failure"),
        Standing::Inconclusive | Standing::Broken => Some("error"),
    }
}

fn suite(writer: &mut Writer<&mut dyn Write>, grade: &Grade) -> Result<()> {
    let count =
        |name| grade.marks.iter().filter(|mark| element(mark) == Some(name)).count().to_string();
    let (name, tests) = (legal(&grade.submission), grade.marks.len().to_string());
    let attributes = [
        ("name", &*name),
        ("tests", &tests),
        ("failures", &count("failure")),
        ("errors", &count("error")),
    ];
    let suite = writer.create_element("testsuite").with_attributes(attributes);
    suite
        .write_inner_content(|writer| {
            grade.marks.iter().try_for_each(|mark| case(writer, &class_name(&name), mark))
        })
        .map(drop)
}

/// `submission` with no dot, since Jenkins takes what follows the last one for the class.
fn class_name(submission: &str) -> String {
    let path = submission.trim_start_matches("./");
    path.strip_suffix(".py").unwrap_or(path).replace('.', "_")
}

fn case(writer: &mut Writer<&mut dyn Write>, class: &str, mark: &Mark) -> Result<()> {
    let attributes = [
        ("classname", class),
        ("name", &legal(&mark.test)),
        ("time", &format!("{:.3}", mark.seconds)),
    ];
    let case = writer.create_element("testcase").with_attributes(attributes);
    let Some(name) = element(mark) else { return case.write_empty().map(drop) };
    let detail = legal(mark.detail.as_deref().unwrap_or_default());
    case.write_inner_content(|writer| {
        let reason = writer
            .create_element(name)
            .with_attribute(("message", detail.lines().next().unwrap_or_default()));
        reason.write_text_content(quick_xml::events::BytesText::new(&detail)).map(drop)
    })
    .map(drop)
}

/// `text` without the characters that XML 1.0 cannot hold, even escaped.
fn legal(text: &str) -> String {
    text.replace(|c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
