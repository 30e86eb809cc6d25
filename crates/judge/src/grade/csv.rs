//! Grades as CSV, for a spreadsheet or a gradebook.

use super::Grade;
use jeton_workbench::spreadsheet_text as text;
use std::io::{Result, Write};

/// Writes a row for each of `grades`, with a column for each test's points. A submission that was
/// not graded has empty cells, so that nobody takes it for a zero.
pub fn csv(grades: &[Grade], output: &mut dyn Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    let tests = grades.iter().take(1).flat_map(|grade| &grade.marks).map(|mark| &*mark.test);
    let header = ["submission", "standing", "points", "out_of"].into_iter().chain(tests);
    writer.write_record(header.chain(["reason"]).map(text))?;
    for grade in grades {
        let of_tests = grade.marks.iter().map(|mark| grade.points.and(Some(mark.points)));
        let points = [grade.points, Some(grade.out_of)].into_iter().chain(of_tests);
        let mut cells = vec![text(&grade.submission), grade.standing.to_string()];
        cells.extend(points.map(|points| points.map(|it| it.to_string()).unwrap_or_default()));
        cells.push(text(&grade.reason().unwrap_or_default()));
        writer.write_record(cells)?;
    }
    writer.flush()
}
