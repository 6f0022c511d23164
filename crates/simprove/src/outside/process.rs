//! Talking to another program line by line, without ever blocking on it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use simprove_core::{Error, Failure, FailureKind, ModelInfo, Result, text};

use super::file_fingerprint;
use super::group::Group;

/// The longest line that a program may write to its standard output, in megabytes.
pub const MAX_LINE_MEGABYTES: usize = 16;
/// The most that a program may print in answer to one request, in megabytes.
pub const MAX_OUTPUT_MEGABYTES: usize = 1024;
/// How much of the end of standard error is kept with a failure, in bytes.
const TAIL: usize = 4000;
/// How often a wait looks up to see whether the program has ended or is no longer wanted.
const TICK: Duration = Duration::from_millis(25);
/// The files on a command line that are taken for the model's code. Others may be its output.
const CODE: [&str; 15] = [
    "py", "jl", "r", "js", "mjs", "ts", "sh", "jar", "m", "rb", "pl", "lua", "dll", "awk", "nlogo",
];

/// A program with its arguments and the folder it runs in. No shell reads the arguments.
#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    /// The program as it was written, then its arguments.
    words: Vec<String>,
    folder: PathBuf,
    abandonments: Arc<AtomicU64>,
}

impl Program {
    /// Finds the program: in `folder` if its name has a slash, otherwise on the `PATH`.
    pub fn new(words: Vec<String>, folder: &Path) -> Result<Self> {
        let Some(name) = words.first() else {
            return Err(Error::input("the command is empty")
                .fix("list the program and its arguments, as in [./sim, --seed, \"{seed}\"]"));
        };
        let folder = std::path::absolute(Path::new(".").join(folder))
            .map_err(|cause| text::unreadable(folder, &cause))?;
        let path = find(name, &folder)?;
        Ok(Self { path, words, folder, abandonments: Arc::default() })
    }

    /// The program as it was written, then its arguments.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// A short name: that of the first script on the command line, or else of the program.
    pub fn name(&self) -> String {
        let named = self.scripts().next().unwrap_or_else(|| self.path.clone());
        named.file_name().unwrap_or_default().display().to_string()
    }

    /// Changes with the command line, the scripts on it, and a program that is given by its path.
    pub fn fingerprint(&self) -> Result<String> {
        let own = self.words[0].contains('/').then(|| self.path.clone());
        let files = own.into_iter().chain(self.scripts()).map(|file| file_fingerprint(&file));
        Ok(format!("{:?} {}", self.words, files.collect::<Result<Vec<_>>>()?.join(" ")))
    }

    pub(super) fn info(&self) -> Result<ModelInfo> {
        Ok(ModelInfo {
            name: self.name(),
            fingerprint: self.fingerprint()?,
            ..ModelInfo::default()
        })
    }

    fn scripts(&self) -> impl Iterator<Item = PathBuf> {
        self.words[1..].iter().map(|word| self.folder.join(word)).filter(|path| {
            let extension = path.extension().unwrap_or_default();
            CODE.iter().any(|code| extension.eq_ignore_ascii_case(code)) && path.is_file()
        })
    }

    /// Starts it.
    pub fn start(&self) -> Result<Process, Failure> {
        self.start_with(&self.words[1..])
    }

    /// Starts it with other arguments.
    pub fn start_with(&self, arguments: &[String]) -> Result<Process, Failure> {
        let mut command = Command::new(&self.path);
        command.args(arguments).current_dir(&self.folder);
        // A Python program that forgets to flush would otherwise never be heard.
        command.env("PYTHONUNBUFFERED", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Process::start(&mut command, self.abandonments.clone()).map_err(|cause| {
            Failure::new(FailureKind::Crash, format!("cannot start `{}`: {cause}", self.words[0]))
        })
    }

    /// Ends every wait for an answer that is under way.
    pub fn abandon(&self) {
        self.abandonments.fetch_add(1, Ordering::Relaxed);
    }
}

fn find(name: &str, folder: &Path) -> Result<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let runnable = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    let beside = folder.join(name);
    let found = if name.contains('/') {
        Some(beside.clone()).filter(runnable)
    } else {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).map(|entry| folder.join(entry).join(name)).find(runnable)
    };
    found.ok_or_else(|| {
        let fix = if runnable(&beside) {
            format!("write ./{name} for the file in the study's folder")
        } else if beside.is_file() {
            "make it executable with `chmod +x`, or put its interpreter in front".into()
        } else if name.contains(' ') {
            "no shell splits the command: list the program and each argument apart".into()
        } else {
            "check its name; a path is relative to the study file".into()
        };
        Error::input(format!("there is no program `{name}` to run")).fix(fix)
    })
}

/// Why no line came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    /// The program has ended, and all its lines have been read.
    Ended(ExitStatus),
    /// The deadline has passed.
    Late,
    /// [`Program::abandon`] was called.
    Abandoned,
    /// It went past [`MAX_LINE_MEGABYTES`] or [`MAX_OUTPUT_MEGABYTES`].
    Flood,
}

/// A running program. Dropping it ends the program and everything that it started.
pub struct Process {
    input: Option<File>,
    unsent: Vec<u8>,
    closing: bool,
    output: Incoming,
    /// Where the next line of `output` starts, and how far it is known to hold no line end.
    line_start: usize,
    searched: usize,
    errors: Incoming,
    printed: usize,
    scratch: Box<[u8]>,
    ended: Option<ExitStatus>,
    last_checked: Instant,
    abandonments: Arc<AtomicU64>,
    abandonments_seen: u64,
    group: Group,
}

struct Incoming {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Incoming {
    /// Takes what is waiting in the pipe, and returns its length.
    fn receive(&mut self, scratch: &mut [u8]) -> usize {
        match self.pipe.as_mut().map(|pipe| pipe.read(scratch)) {
            Some(Ok(count @ 1..)) => {
                self.bytes.extend_from_slice(&scratch[..count]);
                return count;
            }
            Some(Err(cause)) if is_passing(&cause) => {}
            _ => self.pipe = None,
        }
        0
    }
}

fn is_passing(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

fn without_blocking(pipe: Option<impl Into<OwnedFd>>) -> Option<File> {
    let pipe = File::from(pipe?.into());
    // SAFETY: a plain system call on a descriptor that `pipe` keeps open.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
    Some(pipe)
}

impl Process {
    fn start(command: &mut Command, abandonments: Arc<AtomicU64>) -> io::Result<Self> {
        let abandonments_seen = abandonments.load(Ordering::Relaxed);
        let mut group = Group::start(command)?;
        Ok(Self {
            input: without_blocking(group.member.stdin.take()),
            unsent: vec![],
            closing: false,
            output: Incoming { pipe: without_blocking(group.member.stdout.take()), bytes: vec![] },
            line_start: 0,
            searched: 0,
            errors: Incoming { pipe: without_blocking(group.member.stderr.take()), bytes: vec![] },
            printed: 0,
            scratch: vec![0; 1 << 16].into(),
            ended: None,
            last_checked: Instant::now(),
            abandonments,
            abandonments_seen,
            group,
        })
    }

    /// Sends a request, which should end with a line end. What the pipe cannot take now goes out
    /// while waiting for the answer.
    pub fn send(&mut self, request: &[u8]) {
        if std::mem::take(&mut self.printed) > 0 {
            self.abandonments_seen = self.abandonments.load(Ordering::Relaxed);
        }
        self.errors.bytes.clear();
        self.unsent.extend_from_slice(request);
        self.write_unsent();
    }

    /// Closes the program's input once everything has been sent.
    pub fn close_input(&mut self) {
        self.closing = true;
        self.write_unsent();
    }

    pub(super) fn is_ours(&self) -> bool {
        self.group.is_ours()
    }

    /// Whether some of what was sent has not been read by the program.
    pub(super) fn has_unread_input(&self) -> bool {
        let mut waiting: libc::c_int = 0;
        if let Some(input) = &self.input {
            // SAFETY: FIONREAD writes one int, and `input` keeps the descriptor open.
            unsafe { libc::ioctl(input.as_raw_fd(), libc::FIONREAD, &raw mut waiting) };
        }
        waiting > 0 || !self.unsent.is_empty()
    }

    /// Returns false if the program no longer reads.
    fn write_unsent(&mut self) -> bool {
        let written = match &mut self.input {
            Some(input) if !self.unsent.is_empty() => input.write(&self.unsent),
            _ => Ok(0),
        };
        self.unsent.drain(..*written.as_ref().unwrap_or(&0));
        let reading = written.map_or_else(|cause| is_passing(&cause), |_| true);
        if self.closing && (self.unsent.is_empty() || !reading) {
            self.input = None;
        }
        reading
    }

    /// The next line of standard output, without the space around it. Empty lines are skipped.
    pub fn next_line(&mut self, deadline: Option<Instant>) -> Result<&[u8], Silence> {
        loop {
            if let Some(line) = self.find_line() {
                return Ok(self.output.bytes[line].trim_ascii());
            }
            if let Some(status) = self.ended {
                return Err(Silence::Ended(status));
            }
            self.wait(deadline)?;
        }
    }

    /// The next line, if it has arrived already.
    pub(super) fn arrived_line(&mut self) -> Option<&[u8]> {
        self.find_line().map(|line| self.output.bytes[line].trim_ascii())
    }

    fn find_line(&mut self) -> Option<std::ops::Range<usize>> {
        let bytes = &mut self.output.bytes;
        while let Some(length) = bytes[self.searched..].iter().position(|&byte| byte == b'\n') {
            let line = self.line_start..self.searched + length;
            (self.line_start, self.searched) = (line.end + 1, line.end + 1);
            if !bytes[line.clone()].trim_ascii().is_empty() {
                return Some(line);
            }
        }
        bytes.drain(..std::mem::take(&mut self.line_start));
        self.searched = bytes.len();
        None
    }

    /// Waits for one tick at most, and moves whatever is ready through the three pipes.
    fn wait(&mut self, deadline: Option<Instant>) -> Result<(), Silence> {
        let now = Instant::now();
        let left = deadline.map_or(TICK, |deadline| deadline.saturating_duration_since(now));
        let hung_up = self.output.pipe.is_none() && self.errors.pipe.is_none();
        // The end of the pipes is not enough: what the program started may hold them open.
        if hung_up || left.is_zero() || now - self.last_checked >= TICK {
            self.last_checked = now;
            if let Some(status) = self.group.status() {
                self.finish(status);
                return Ok(());
            }
        }
        if self.abandonments.load(Ordering::Relaxed) != self.abandonments_seen {
            return Err(Silence::Abandoned);
        } else if left.is_zero() {
            return Err(Silence::Late);
        } else if self.searched > MAX_LINE_MEGABYTES << 20
            || self.printed > MAX_OUTPUT_MEGABYTES << 20
        {
            return Err(Silence::Flood);
        } else if hung_up {
            std::thread::sleep(Duration::from_micros(100));
            return Ok(());
        }
        let sending = !self.unsent.is_empty() && self.write_unsent() && !self.unsent.is_empty();
        let watch = |pipe: Option<&File>, events| libc::pollfd {
            fd: pipe.map_or(-1, File::as_raw_fd),
            events,
            revents: 0,
        };
        let mut watched = [
            watch(self.output.pipe.as_ref(), libc::POLLIN),
            watch(self.errors.pipe.as_ref(), libc::POLLIN),
            watch(self.input.as_ref().filter(|_| sending), libc::POLLOUT),
        ];
        // SAFETY: the pointer and the length describe `watched`.
        unsafe { libc::poll(watched.as_mut_ptr(), 3, left.min(TICK).as_millis().max(1) as i32) };
        self.receive(watched[0].revents != 0, watched[1].revents != 0);
        Ok(())
    }

    fn receive(&mut self, output: bool, errors: bool) -> usize {
        let mut count = if output { self.output.receive(&mut self.scratch) } else { 0 };
        if errors {
            count += self.errors.receive(&mut self.scratch);
            self.errors.bytes.drain(..self.errors.bytes.len().saturating_sub(TAIL));
        }
        self.printed += count;
        count
    }

    fn finish(&mut self, status: ExitStatus) {
        // A pipe holds a megabyte at most; more comes from a process that was left behind.
        let enough = self.printed + (2 << 20);
        while self.receive(true, true) > 0 && self.printed < enough {}
        self.output.bytes.push(b'\n');
        self.ended = Some(status);
    }

    /// A crash with this message and the end of the program's standard error.
    pub fn crash(&mut self, message: impl Into<String>) -> Failure {
        self.receive(false, true);
        let tail = String::from_utf8_lossy(&self.errors.bytes);
        let cut = tail.split_once('\n').filter(|_| self.errors.bytes.len() == TAIL);
        let whole_lines = cut.map(|cut| cut.1).filter(|rest| !rest.is_empty()).unwrap_or(&tail);
        let detail = whole_lines.trim_end().into();
        Failure { kind: FailureKind::Crash, message: message.into(), detail }
    }

    /// The failure that a silence amounts to, where `timeout` was the time allowed.
    pub fn failure(&mut self, silence: Silence, timeout: Option<Duration>) -> Failure {
        match silence {
            Silence::Ended(status) if status.success() => {
                self.crash("the program ended without an answer")
            }
            Silence::Ended(status) => self.crash(format!("the program ended with {status}")),
            Silence::Late => {
                let seconds = timeout.unwrap_or_default().as_secs_f64();
                let late = self.crash(format!("no answer within the timeout of {seconds} s"));
                Failure { kind: FailureKind::Timeout, ..late }
            }
            Silence::Abandoned => self.crash("the run was abandoned"),
            Silence::Flood => self.crash(format!(
                "the program printed more than the limit of {MAX_LINE_MEGABYTES} MB in a line \
                 or {MAX_OUTPUT_MEGABYTES} MB in a run"
            )),
        }
    }

    /// Closes the program's input and gives it a moment to end by itself.
    pub fn dismiss(mut self) {
        self.abandonments_seen = self.abandonments.load(Ordering::Relaxed);
        self.close_input();
        let deadline = deadline_after(Some(Duration::from_secs(1)));
        while self.next_line(deadline).is_ok() {}
    }
}

/// The moment at which `timeout` from now is over.
pub fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    timeout.and_then(|timeout| Instant::now().checked_add(timeout))
}
