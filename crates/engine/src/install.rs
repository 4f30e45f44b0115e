//! Installs the `anki` wheel into a private environment on first need.
//!
//! Each attempt gets a new folder, and a pointer file names it only once it works. An interrupted
//! attempt is therefore never used, and the next one clears it away.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use cardwright_core::{Context, Error, Result, system};
use indicatif::{ProgressBar, ProgressStyle};

use crate::Version;

const PYTHONS: [&str; 8] = [
    "python3",
    "python",
    "py",
    "python3.14",
    "python3.13",
    "python3.12",
    "python3.11",
    "python3.10",
];

/// The interpreter that the person has named, if any. It is used as it is.
pub fn chosen_python() -> Option<PathBuf> {
    std::env::var_os("CARDWRIGHT_PYTHON").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// A private environment for one release of Anki.
pub struct Environment {
    folder: PathBuf,
    version: Version,
}

impl Environment {
    pub fn at_least(oldest: Version) -> Result<Self> {
        let version = oldest.max(Version::TESTED);
        Ok(Self { folder: system::home()?.join(format!("engines/anki-{version}")), version })
    }

    /// The interpreter of a finished installation.
    pub fn installed(&self) -> Option<PathBuf> {
        let attempt = fs::read_to_string(self.folder.join("current")).ok()?;
        Some(python_in(&self.folder.join(attempt)))
    }

    pub fn working(&self) -> Option<PathBuf> {
        self.installed().filter(|python| check(python).is_ok())
    }

    /// Installs, unless what is there works. Another process that is doing so is waited for.
    pub fn install(&self) -> Result<PathBuf> {
        system::create_private_folder(&self.folder)?;
        let lock =
            File::create(self.folder.join("install.lock")).could_not("install Anki's engine")?;
        lock.lock().could_not("wait for another installation of Anki's engine")?;
        if let Some(python) = self.working() {
            return Ok(python);
        }
        for leftover in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let _ = fs::remove_dir_all(leftover.path());
        }

        let attempt = system::random_text(8)?;
        let style = ProgressStyle::with_template("{spinner} [{bar:24}] {msg} ({elapsed})");
        let progress = ProgressBar::new(3).with_style(style.map_err(Error::internal)?);
        progress.enable_steady_tick(Duration::from_millis(120));
        let built = self.build(&self.folder.join(&attempt), &progress);
        progress.finish_and_clear();
        let python = built.map_err(|error| error.about("Could not install Anki's engine"))?;

        let draft = self.folder.join("current.new");
        fs::write(&draft, attempt)
            .and_then(|()| fs::rename(draft, self.folder.join("current")))
            .could_not("record the installation of Anki's engine")?;
        Ok(python)
    }

    fn build(&self, folder: &Path, progress: &ProgressBar) -> Result<PathBuf> {
        let python = python_in(folder);
        progress.set_message("Preparing a private Python environment");
        let mut installer = match Installer::find()? {
            Installer::Uv(uv) => {
                run(quiet(&uv).args(["venv", "--no-project", "--python", ">=3.10"]).arg(folder))?;
                let mut installer = quiet(uv);
                installer.args(["pip", "install", "--python"]).arg(&python);
                installer
            }
            Installer::Python(system_python) => {
                run(quiet(system_python).args(["-I", "-m", "venv"]).arg(folder))?;
                let mut installer = quiet(&python);
                installer.args(["-I", "-m", "pip", "install", "--no-input"]);
                installer
            }
        };
        progress.inc(1);
        progress.set_message(format!("Downloading Anki's engine {}", self.version));
        // The range admits the release's betas, for a person who runs one before it is out.
        run(installer.args([
            "--only-binary",
            ":all:",
            &format!("anki>={0}a0,<={0}", self.version),
        ]))?;
        progress.inc(1);
        progress.set_message("Checking the engine");
        check(&python)?;
        Ok(python)
    }
}

pub enum Installer {
    Uv(PathBuf),
    Python(PathBuf),
}

impl Installer {
    pub fn find() -> Result<Self> {
        let recent = ["-c", "import sys; sys.exit(sys.version_info < (3, 10))"];
        let uv = find_program(&["uv"], &["--version"]).map(Self::Uv);
        uv.or_else(|| find_program(&PYTHONS, &recent).map(Self::Python)).ok_or_else(|| {
            Error::unavailable(
                "This needs uv (https://docs.astral.sh/uv) or Python 3.10 or later. Install \
                 either, or open Anki with the Cardwright add-on, which needs neither.",
            )
        })
    }
}

fn python_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

/// Fails, for one, once the system's Python has been upgraded under the environment.
pub fn check(python: &Path) -> Result<()> {
    run(quiet(python).args([
        "-c",
        "import sys; del sys.path[0]; import anki._rsbridge, anki._backend_generated",
    ]))
}

/// Desktop clients start us with a bare `PATH`, so the usual homes of tools are tried too.
fn find_program(names: &[&str], trial: &[&str]) -> Option<PathBuf> {
    let own = dirs::home_dir().map(|home| home.join(".local/bin"));
    let brew = ["/opt/homebrew/bin", "/usr/local/bin"].iter().filter(|_| cfg!(target_os = "macos"));
    let folders = [PathBuf::new()].into_iter().chain(own).chain(brew.map(PathBuf::from));
    let mut programs = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    programs.find(|program| run(quiet(program).args(trial)).is_ok())
}

/// A command that reads none of our input and opens no console window.
pub fn quiet(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
    command
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().could_not(format_args!("run {program}"))?;
    if output.status.success() {
        return Ok(());
    }
    let said = if output.stderr.is_empty() { output.stdout } else { output.stderr };
    Err(Error::unavailable(format!("{program} said: {}", last_lines(&said, 6))))
}

pub fn last_lines(output: &[u8], count: usize) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join(" ")
}
