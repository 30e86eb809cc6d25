//! The guard on output files. A command can only write to an [`Output`], and gets one only from
//! [`Guard::claim`], before its work starts.

use super::interrupt;
use anyhow::{Context, Result, bail, ensure};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// What tells a file from all others, under whatever name.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl Identity {
    fn at(path: &Path) -> Option<Self> {
        Some(Self::of(path, &path.metadata().ok()?))
    }

    #[allow(unused_variables, reason = "each platform needs one of the two")]
    fn of(path: &Path, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Self::Inode(metadata.dev(), metadata.ino())
        }
        #[cfg(not(unix))]
        Self::Path(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

/// The files that one command reads and writes.
pub struct Guard {
    inputs: HashSet<Identity>,
    outputs: HashSet<Identity>,
    /// Algorithms and files of properties that have not been asked what they read.
    programs: Vec<String>,
    /// What the others read while they load, and which of them does.
    data: HashMap<Identity, String>,
}

impl Guard {
    /// For a command that runs `algorithms` and reads `inputs`. Names of no file are passed over.
    pub fn new<'a>(
        algorithms: impl IntoIterator<Item = &'a str>,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        let algorithms = algorithms.into_iter().filter(|name| crate::foreign::is_file_name(name));
        let programs: Vec<_> = algorithms.map(str::to_owned).collect();
        let paths = inputs.into_iter().map(|input| input.as_ref().to_owned());
        let paths = paths.chain(programs.iter().map(PathBuf::from)).chain(std::env::current_exe());
        let inputs = paths.filter_map(|path| Identity::at(&path)).collect();
        Self { inputs, outputs: HashSet::new(), programs, data: HashMap::new() }
    }

    /// The same, for a command that also runs `file` of properties, if there is one.
    pub fn reading(mut self, file: Option<&str>) -> Self {
        self.inputs.extend(file.map(Path::new).and_then(Identity::at));
        self.programs.extend(file.map(str::to_owned));
        self
    }

    /// Refuses `path` if writing it would fail, or would lose an input or another output.
    pub fn claim(&mut self, path: &Path) -> Result<Output> {
        let target = self.target(path).with_context(|| cannot_write(path))?;
        Ok(Output { path: path.to_owned(), target })
    }

    /// [`claim`](Self::claim) for an option that may be absent.
    pub fn claim_if(&mut self, path: &Option<PathBuf>) -> Result<Option<Output>> {
        path.as_deref().map(|path| self.claim(path)).transpose()
    }

    /// [`claim`](Self::claim) for a journal, which the engine itself reads and appends to.
    pub fn claim_journal(&mut self, path: Option<&Path>) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        let is_usable = self.claim(path)?.is_file() || path == Path::new("/dev/null");
        ensure!(is_usable, "the journal {} must be a file of its own", path.display());
        Ok(())
    }

    /// The program that reads `file` while it loads. Finding out takes a process for each, so it
    /// waits until a file is about to be replaced.
    fn reader_of(&mut self, file: &Identity) -> Option<&String> {
        #[cfg(feature = "python")]
        for program in self.programs.drain(..) {
            let read = crate::foreign::sources(&program);
            let read = read.iter().filter_map(|path| Identity::at(path));
            self.data.extend(read.map(|file| (file, program.clone())));
        }
        self.data.get(file)
    }

    fn target(&mut self, path: &Path) -> Result<Target> {
        let existing = match path.metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let identity = existing.as_ref().map(|metadata| Identity::of(path, metadata));
        if let Some((metadata, identity)) = existing.as_ref().zip(identity.as_ref()) {
            ensure!(!metadata.is_dir(), "it is a folder");
            ensure!(
                !(metadata.is_file() && self.inputs.contains(identity)),
                "it is an input of this command, and would be lost; choose another name"
            );
            if let Some(stream) = standard_stream(identity) {
                return Ok(Target::Standard(stream));
            } else if !metadata.is_file() {
                return Ok(Target::Stream);
            }
        }
        let Some(file) = follow_links(path)? else {
            ensure!(existing.is_some(), "it is not open");
            return Ok(Target::Stream);
        };
        if let Some(identity) = &identity {
            // Any of them may be a module that the algorithm imports.
            let is_python = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("py"));
            ensure!(!is_python, "it is a Python file, and would be lost; choose another name");
            if let Some(reader) = self.reader_of(identity) {
                bail!("{reader} reads it, and it would be lost; choose another name");
            }
            // Renaming would replace even a file that is protected from writing.
            File::options().append(true).open(&file)?;
        }
        ensure!(
            self.outputs.insert(identity.unwrap_or_else(|| Identity::Path(file.clone()))),
            "it is named for two outputs, and one would be lost; choose another name"
        );
        Draft::beside(&file)?;
        Ok(Target::File(file))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Standard output or standard error, if that is the file with `identity`.
#[cfg(unix)]
fn standard_stream(identity: &Identity) -> Option<File> {
    use std::os::fd::AsFd;
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let streams = [stdout.as_fd(), stderr.as_fd()].map(|it| it.try_clone_to_owned());
    streams.into_iter().flatten().map(File::from).find(|stream| {
        stream.metadata().is_ok_and(|metadata| Identity::of(Path::new(""), &metadata) == *identity)
    })
}

#[cfg(not(unix))]
fn standard_stream(_: &Identity) -> Option<File> {
    None
}

/// The file that `path` leads to, which need not exist. None if it names an open descriptor.
fn follow_links(path: &Path) -> Result<Option<PathBuf>> {
    let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    let path = std::path::absolute(path)?;
    let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| !is_folder) else {
        bail!("it names a folder");
    };
    ensure!(folder.is_dir(), "there is no such folder as {}", folder.display());
    let folder = folder.canonicalize()?;
    if folder == Path::new("/dev/fd") || folder.starts_with("/proc") {
        return Ok(None);
    }
    // The system has refused a loop of links already.
    match fs::read_link(folder.join(name)) {
        Ok(next) => follow_links(&folder.join(next)),
        Err(_) => Ok(Some(folder.join(name))),
    }
}

enum Target {
    /// Replaced whole, once all is written.
    File(PathBuf),
    /// Written through the descriptor that the report goes to, so that neither overwrites the other.
    Standard(File),
    /// A pipe, a device or an inherited descriptor, which is appended to.
    Stream,
}

/// A place that a command may write to.
pub struct Output {
    path: PathBuf,
    target: Target,
}

impl Output {
    /// The name that the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether writing again replaces what was written before.
    pub fn is_file(&self) -> bool {
        matches!(self.target, Target::File(_))
    }

    /// Starts writing. A file keeps its old contents until [`Writer::finish`].
    pub fn open(&self) -> Writer<'_> {
        let open = || -> Result<(File, Option<Draft>)> {
            Ok(match &self.target {
                Target::File(file) => {
                    Draft::beside(file).map(|(file, draft)| (file, Some(draft)))?
                }
                Target::Standard(stream) => (stream.try_clone()?, None),
                Target::Stream => (File::options().append(true).open(&self.path)?, None),
            })
        };
        let buffered = |(file, draft)| (BufWriter::with_capacity(1 << 16, file), draft);
        Writer { output: self, state: open().map(buffered) }
    }

    /// Saves what `write` writes.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut writer = self.open();
        write(&mut writer).with_context(|| cannot_write(&self.path))?;
        writer.finish()
    }

    pub fn write_text(&self, text: &str) -> Result<()> {
        self.write(|file| file.write_all(text.as_bytes()))
    }

    /// Deletes what an earlier run wrote here, if anything.
    pub fn remove(&self) -> Result<()> {
        match fs::remove_file(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", self.path.display())),
        }
    }
}

/// An output being written. It keeps a failure for the end, so that the work still gets a verdict.
pub struct Writer<'a> {
    output: &'a Output,
    state: Result<(BufWriter<File>, Option<Draft>)>,
}

impl Writer<'_> {
    /// Puts the file in place, or says why it was not written. A reader that has left is no error.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        let finished = self.state.and_then(|(_, draft)| match (draft, &self.output.target) {
            (Some(draft), Target::File(file)) => Ok(fs::rename(&draft.0, file)?),
            _ => Ok(()),
        });
        match finished {
            Err(cause) if cause.downcast_ref().is_some_and(is_broken_pipe) => Ok(()),
            finished => finished.with_context(|| cannot_write(&self.output.path)),
        }
    }

    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Ok((file, _)) = &mut self.state
            && let Err(cause) = write(file)
        {
            self.state = Err(cause.into());
        }
    }
}

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|file| file.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(BufWriter::flush);
        Ok(())
    }
}

pub fn is_broken_pipe(cause: &io::Error) -> bool {
    cause.kind() == ErrorKind::BrokenPipe
}

/// A temporary file, which is deleted when it is dropped or a signal ends the process.
struct Draft(PathBuf);

impl Draft {
    fn beside(file: &Path) -> Result<(File, Self)> {
        let path =
            file.with_file_name(format!(".jeton-{:016x}", RandomState::new().hash_one(file)));
        let created = {
            let mut handler = interrupt::handler()?;
            File::create_new(&path).inspect(|_| handler.drafts.push(path.clone()))?
        };
        let draft = Self(path);
        if let Ok(existing) = file.metadata() {
            created.set_permissions(existing.permissions())?;
        }
        Ok((created, draft))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // It is gone already if it has been renamed.
        fs::remove_file(&self.0).ok();
        if let Ok(mut handler) = interrupt::handler() {
            handler.drafts.retain(|draft| *draft != self.0);
        }
    }
}
