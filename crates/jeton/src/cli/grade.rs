//! `jeton grade`.

use super::files::{Guard, Output};
use super::interrupt::{Signals, wind_up_on};
use super::output::{ProgressLine, columns, eprint, figure, print, print_json};
use super::{Exit, exit_code};
use crate::foreign::is_file_name;
use crate::judge::{Exercise, Grade, Standing, csv, junit};
use crate::view::{FailedTest, Recording, Window};
use crate::{Verdict, Workbench};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

/// Mark a class's algorithms against an exercise; they run with your rights
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jeton grade examples/exercises/election.toml handed-in --pages pages --csv marks.csv"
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
    /// Save the marks as CSV, with a row for each submission
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Save the marks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Save each failing submission's smallest counterexample as a page in this folder
    #[arg(long, value_name = "FOLDER")]
    pages: Option<PathBuf>,
}

/// A file to grade, or a folder with the reason why it gives none.
#[derive(Clone)]
struct Submission {
    path: PathBuf,
    fault: Option<String>,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    grade: &'a Grade,
    page: Option<&'a str>,
}

impl Grading {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let name = self.exercise.display().to_string();
        let text = jeton_core::text::read(std::fs::File::open(&self.exercise))
            .with_context(|| format!("cannot read {name}"))?;
        let folder = self.exercise.parent().unwrap_or(Path::new(""));
        let exercise = Arc::new(Exercise::parse(&text, folder).context(name)?);
        let class = self.class()?;
        let inputs = class.iter().map(|submission| &*submission.path).chain([&*self.exercise]);
        let programs = class.iter().filter_map(|submission| submission.path.to_str());
        let mut guard = Guard::new(programs, inputs.chain(exercise.networks().map(Path::new)))
            .reading(exercise.properties_file());
        let pages = self.claim_pages(&class, &mut guard)?;
        let (csv_file, junit_file) = (guard.claim_if(&self.csv)?, guard.claim_if(&self.junit)?);

        let (line, mut saved) = (ProgressLine::new(), Ok(()));
        let (mut grades, mut drawn) = (Vec::new(), Vec::new());
        for mut grade in grade_until_interrupted(workbench, &exercise, &class)? {
            if let Some(page) = pages.get(grades.len()) {
                let is_drawn = draw(workbench, &exercise, &mut grade, page);
                drawn.push(matches!(is_drawn, Ok(true)).then(|| page.path().display().to_string()));
                saved = saved.and(is_drawn.map(drop));
            }
            grades.push(grade);
            line.show(|| format!("{} of {} graded", grades.len(), class.len()));
        }
        drop(line);
        let graded = grades.len();
        let ungraded = class[graded..].iter().map(|left| left.path.to_string_lossy());
        grades.extend(ungraded.map(|left| exercise.ungraded(&left)));

        let mut save = |file: Output, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            let earlier = file.path();
            if graded == class.len() || graded > 0 && !(file.is_file() && earlier.exists()) {
                return file.write(write);
            } else if graded > 0 {
                let partial = partial_name(earlier);
                guard.claim(&partial)?.write(write)?;
                let (earlier, partial) = (earlier.display(), partial.display());
                eprint(&format!(
                    "note: {earlier} is unchanged; the marks so far are in {partial}\n"
                ));
            }
            Ok(())
        };
        if let Some(file) = csv_file {
            saved = saved.and(save(file, &|file| csv(&grades, file)));
        }
        if let Some(file) = junit_file {
            saved = saved.and(save(file, &|file| junit(&exercise.title, &grades, file)));
        }
        let drawn = drawn.iter().map(Option::as_deref).chain(std::iter::repeat(None));
        let rows: Vec<Row> =
            grades.iter().zip(drawn).map(|(grade, page)| Row { grade, page }).collect();
        saved.and(self.conclude(&exercise.title, &rows, class.len() - graded))
    }

    fn conclude(&self, title: &str, rows: &[Row], ungraded: usize) -> Exit {
        let verdict = match rows.iter().map(|row| row.grade.standing).max() {
            _ if ungraded > 0 => Verdict::Inconclusive,
            Some(Standing::Passed) => Verdict::Holds,
            Some(Standing::Inconclusive) | None => Verdict::Inconclusive,
            Some(Standing::Failed | Standing::Broken) => Verdict::Violated,
        };
        if self.json {
            print_json(&serde_json::json!({
                "exercise": title, "verdict": verdict, "ungraded": ungraded, "submissions": rows
            }))?;
        } else {
            print(&table(title, rows, ungraded))?;
        }
        Ok(exit_code(verdict))
    }

    /// The files named, and the Python files in the folders named.
    fn class(&self) -> Result<Vec<Submission>> {
        let mut class = Vec::new();
        for path in &self.submissions {
            ensure!(path.symlink_metadata().is_ok(), "there is no {}", path.display());
            match files_of(path) {
                Ok(files) => {
                    class.extend(files.into_iter().map(|path| Submission { path, fault: None }))
                }
                Err(fault) if self.submissions.len() == 1 => {
                    bail!("{0}: {fault}; for its folders, give {0}/*", path.display())
                }
                Err(fault) => {
                    class.push(Submission { path: path.clone(), fault: Some(fault.to_string()) })
                }
            }
        }
        Ok(class)
    }

    /// A page for each of `class`, if pages are wanted.
    fn claim_pages(&self, class: &[Submission], guard: &mut Guard) -> Result<Vec<Output>> {
        let Some(folder) = &self.pages else { return Ok(Vec::new()) };
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let mut taken = HashSet::new();
        let claim = |submission: &Submission| {
            let names = (0..).map(|attempt| page_name(&submission.path, attempt));
            // Some file systems ignore case.
            let free = names.into_iter().find(|name| taken.insert(name.to_lowercase()));
            guard.claim(&folder.join(free.expect("the names never run out")))
        };
        class.iter().map(claim).collect()
    }
}

/// A free name beside `marks`, such as `marks.partial-1.csv`.
fn partial_name(marks: &Path) -> PathBuf {
    let extension = marks.extension().unwrap_or_default();
    let name = |n| marks.with_extension(format!("partial-{n}")).with_added_extension(extension);
    (1u64..).map(name).find(|it| it.symlink_metadata().is_err()).expect("the names never run out")
}

fn files_of(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        // A bare name would be looked for on the PATH.
        let is_bare = !is_file_name(&path.to_string_lossy());
        return Ok(vec![if is_bare { Path::new(".").join(path) } else { path.to_owned() }]);
    }
    let mut found: Vec<PathBuf> =
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    // Hidden files are those that an archive from macOS or an editor leaves behind.
    found.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_special = file.metadata().is_ok_and(|metadata| !metadata.is_file());
        is_file_name(&name) && !name.starts_with('.') && !is_special
    });
    ensure!(!found.is_empty(), "it holds no Python file");
    found.sort();
    Ok(found)
}

/// The grades of `class`, in order. They end at once on a signal, so the work has its own thread.
fn grade_until_interrupted(
    workbench: &Workbench,
    exercise: &Arc<Exercise>,
    class: &[Submission],
) -> Result<impl Iterator<Item = Grade> + use<>> {
    const STACK_BYTES: usize = 8 << 20;
    let (sender, grades) = mpsc::channel();
    let on_signal = sender.clone();
    wind_up_on(Signals::All, move || drop(on_signal.send(None)))?;
    let (workbench, exercise, class) = (workbench.clone(), exercise.clone(), class.to_vec());
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let grade = |Submission { path, fault }| {
            let name = path.to_string_lossy();
            let grade = AssertUnwindSafe(|| exercise.grade(&workbench, &name));
            let graded = match fault {
                Some(fault) => Err(fault),
                None => catch_unwind(grade).map_err(|_| "Jeton itself failed on it".to_owned()),
            };
            Some(graded.unwrap_or_else(|fault| exercise.broken(&name, &fault)))
        };
        class.into_iter().map(grade).chain([None]).try_for_each(|it| sender.send(it).ok());
    })?;
    Ok(grades.into_iter().map_while(|grade| grade))
}

/// Saves the counterexample of `grade` as `page`, and tells whether it did. The page of an earlier
/// failure never stays.
fn draw(
    workbench: &Workbench,
    exercise: &Exercise,
    grade: &mut Grade,
    page: &Output,
) -> Result<bool> {
    let drawn = grade.counterexample.take().zip(grade.refuted_by).and_then(|(trace, mark)| {
        let test = FailedTest {
            submission: grade.submission.clone(),
            exercise: exercise.title.clone(),
            test: grade.marks[mark].test.clone(),
            cause: grade.marks[mark].detail.clone().unwrap_or_default(),
        };
        // A run that is too large to draw has no page.
        Some(Recording::read(workbench, &trace[..], Window::ALL).ok()?.failing(test).page())
    });
    match drawn {
        Some(text) => page.write_text(&text).map(|()| true),
        None => page.remove().map(|()| false),
    }
}

/// The whole path as one name, since every student's file may be called the same. A name that is
/// too long for a file, or is not the first `attempt`, keeps its end and gets a hash of the whole.
fn page_name(submission: &Path, attempt: u32) -> String {
    const MOST_BYTES: usize = 250;
    const KEPT_BYTES: usize = 100;
    let path = submission.strip_prefix(".").unwrap_or(submission).to_string_lossy();
    let name = path.replace('+', "++").replace(['/', '\\', ':'], "+");
    let name = name.trim_start_matches('.');
    if attempt == 0 && name.len() <= MOST_BYTES {
        return format!("{name}.html");
    }
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((&path, attempt));
    let end = &name[name.ceil_char_boundary(name.len().saturating_sub(KEPT_BYTES))..];
    format!("{hash:016x}+{end}.html")
}

fn table(title: &str, rows: &[Row], ungraded: usize) -> String {
    let cells = |Row { grade, page }: &Row| {
        let page = page.map(|page| format!(" (see {page})")).unwrap_or_default();
        vec![
            grade.submission.clone(),
            grade.standing.to_string(),
            format!("{}/{}", grade.points.map_or("?".to_owned(), figure), figure(grade.out_of)),
            grade.reason().unwrap_or_default() + &page,
        ]
    };
    let passed = rows.iter().filter(|row| row.grade.standing == Standing::Passed).count();
    let body = columns("  ", &rows.iter().map(cells).collect::<Vec<_>>());
    let left = format!("; interrupted, with {ungraded} not graded");
    let left = if ungraded > 0 { &left } else { "" };
    format!("{title}\n\n{body}\n{passed} of {} passed{left}\n", rows.len())
}
