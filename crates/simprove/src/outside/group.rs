//! A process group that ends with us, however we end.
//!
//! Nothing of ours runs after `kill -9`, so each group is led by a small guard process. It reads
//! a pipe that only we hold, and kills its group when the system closes that pipe.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

/// The guard is told the member's id, because some programs move to a group of their own.
/// This fixed text is all that a shell ever sees.
const GUARD: &str = r#"trap '' HUP INT TERM; read id; read end; kill -s KILL -- ${id:+-$id $id} 0"#;

/// A program and everything that it starts.
pub(super) struct Group {
    guard: Child,
    pub member: Child,
    owner: u32,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh")
            .args(["-c", GUARD])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(guard.id() as i32).spawn() {
            Ok(member) => {
                let group = Self { guard, member, owner: std::process::id() };
                let mut pipe = group.guard.stdin.as_ref().expect("the guard's input is piped");
                pipe.write_all(format!("{}\n", group.member.id()).as_bytes()).map(|()| group)
            }
            Err(cause) => guard.wait().and(Err(cause)),
        }
    }

    /// False in a fork of the process that started it, which must leave it alone.
    pub fn is_ours(&self) -> bool {
        self.owner == std::process::id()
    }

    /// How the member ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.member.try_wait().ok().flatten()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_ours() {
            return;
        }
        let running = self.status().is_none().then(|| self.member.id());
        for leader in running.into_iter().chain([self.guard.id()]) {
            // SAFETY: a plain system call. Neither process has been waited for, so its id cannot
            // have passed to another.
            unsafe { libc::kill(-(leader as i32), libc::SIGKILL) };
        }
        for process in [&mut self.member, &mut self.guard] {
            drop(process.kill().and_then(|()| process.wait()));
        }
    }
}
