//! Running the program in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// An empty working folder.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_simprove"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    /// Runs a command that must end with `status`.
    pub fn expect(&self, status: i32, arguments: &[&str]) -> Output {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments:?}: {errors}");
        output
    }

    /// The standard output of a command that succeeds.
    pub fn text(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.expect(0, arguments).stdout).unwrap()
    }

    /// What a command prints under `--json`.
    pub fn json(&self, arguments: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The message of a command that is refused as bad input.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.expect(2, arguments).stderr).unwrap()
    }
}

/// A file of the checkout's `examples` folder.
pub fn example(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(path).display().to_string()
}
