//! `jeton grade`.

use super::output::{ProgressLine, columns, print, print_json, write_file, write_text};
use super::{Exit, exit_code};
use crate::foreign::is_file_name;
use crate::judge::{Exercise, Grade, Standing, junit};
use crate::{Verdict, Workbench};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// Mark a class's algorithms against an exercise; they run with your rights
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jeton grade examples/exercises/election.toml handed-in --pages pages --junit marks.xml"
)]
pub struct Grading {
    /// The exercise file
    exercise: PathBuf,
    /// Python files, executables, or folders of Python files
    #[arg(required = true)]
    submissions: Vec<PathBuf>,
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
    /// Save the marks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Save each failing submission's smallest counterexample as a page in this folder
    #[arg(long, value_name = "FOLDER")]
    pages: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    grade: &'a Grade,
    page: Option<String>,
}

impl Grading {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let name = self.exercise.display().to_string();
        let text = std::fs::read_to_string(&self.exercise)
            .with_context(|| format!("cannot read {name}"))?;
        let exercise: Exercise = text.parse().context(name)?;
        let files = self.files()?;
        for input in files.iter().chain([&self.exercise]) {
            self.junit.iter().try_for_each(|junit| super::output::keep_apart(input, junit))?;
        }
        if let Some(folder) = &self.pages {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        let (line, mut grades) = (ProgressLine::new(), Vec::new());
        for file in &files {
            line.show(|| format!("{} of {} graded", grades.len(), files.len()));
            grades.push(exercise.grade(workbench, &file.to_string_lossy()));
        }
        drop(line);
        let row = |grade| Ok(Row { grade, page: self.page(workbench, grade)? });
        let rows: Vec<Row> = grades.iter().map(row).collect::<Result<_>>()?;
        let verdict = match grades.iter().map(|grade| grade.standing).max() {
            Some(Standing::Passed) => Verdict::Holds,
            Some(Standing::Inconclusive) | None => Verdict::Inconclusive,
            Some(Standing::Failed | Standing::Broken) => Verdict::Violated,
        };
        if self.json {
            print_json(
                &serde_json::json!({"exercise": exercise.title, "verdict": verdict, "submissions": rows}),
            )?;
        } else {
            print(&table(&exercise.title, &rows))?;
        }
        if let Some(path) = &self.junit {
            write_file(path, |file| Ok(junit(&exercise.title, &grades, file)?))?;
        }
        Ok(exit_code(verdict))
    }

    /// The files named, and the Python files in the folders named.
    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in &self.submissions {
            ensure!(path.exists(), "there is no {}", path.display());
            if !path.is_dir() {
                // A bare name would be looked for on the PATH.
                let is_bare = !is_file_name(&path.to_string_lossy());
                files.push(if is_bare { Path::new(".").join(path) } else { path.clone() });
                continue;
            }
            let entries = path
                .read_dir()
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let mut found: Vec<PathBuf> =
                entries.with_context(|| format!("cannot list {}", path.display()))?;
            // Hidden files are those that an archive from macOS or an editor leaves behind.
            found.retain(|file| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                is_file_name(&name) && !name.starts_with('.')
            });
            let name = path.display();
            ensure!(
                !found.is_empty(),
                "{name} holds no Python file; for its folders, give {name}/*"
            );
            found.sort();
            files.extend(found);
        }
        Ok(files)
    }

    fn page(&self, workbench: &Workbench, grade: &Grade) -> Result<Option<String>> {
        let Some((folder, trace)) = self.pages.as_ref().zip(grade.counterexample.as_ref()) else {
            return Ok(None);
        };
        // One run that is too large to draw must not cost the class its marks.
        let Ok(page) = crate::view::page(workbench, &trace[..]) else { return Ok(None) };
        let path = folder.join(page_name(Path::new(&grade.submission)));
        write_text(&path, &page)?;
        Ok(Some(path.display().to_string()))
    }
}

/// The whole path as one name, since every student's file may be called the same.
fn page_name(submission: &Path) -> String {
    let path = submission.strip_prefix(".").unwrap_or(submission).to_string_lossy();
    path.replace('+', "++").replace(['/', '\\', ':'], "+").trim_start_matches('.').to_owned()
        + ".html"
}

fn table(title: &str, rows: &[Row]) -> String {
    let cells = |Row { grade, page }: &Row| {
        let passed = grade.marks.iter().filter(|mark| mark.standing == Standing::Passed).count();
        let worst = grade.marks.iter().find(|mark| mark.standing == grade.standing);
        let why = worst.and_then(|mark| {
            Some(format!("{}: {}", mark.test, mark.detail.as_ref()?.lines().next()?))
        });
        let page = page.as_ref().map(|page| format!(" (see {page})")).unwrap_or_default();
        let standing = format!("{:?}", grade.standing).to_lowercase();
        vec![
            grade.submission.clone(),
            standing,
            format!("{passed}/{}", grade.marks.len()),
            why.unwrap_or_default() + &page,
        ]
    };
    let passed = rows.iter().filter(|row| row.grade.standing == Standing::Passed).count();
    let body = columns("  ", &rows.iter().map(cells).collect::<Vec<_>>());
    format!("{}\n\n{body}\n{passed} of {} passed\n", super::output::printable(title), rows.len())
}
