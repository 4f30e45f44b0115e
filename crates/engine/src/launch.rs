//! Starts the bridge on the `anki` wheel.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use cardwright_core::{Context, Error, Result, system};

use crate::Location;
use crate::install::{self, Environment};
use crate::location::Target;

/// The add-on carries this same file.
pub const BRIDGE_SOURCE: &str = include_str!("../bridge.py");
const HEADLESS_SOURCE: &str = include_str!("../headless.py");
/// Runs both sources from standard input. The working folder must not shadow any module.
const LOADER: &str = "import sys; sys.path = [p for p in sys.path if p]; \
    first, second = sys.stdin.buffer.read().split(bytes(1)); \
    bridge = sys.modules['bridge'] = type(sys)('bridge'); \
    exec(compile(first, 'bridge.py', 'exec'), vars(bridge)); \
    exec(compile(second, 'headless.py', 'exec'))";

/// Returns once the collection has a bridge: ours, or one that got there first.
pub fn launch(target: &Target) -> Result<()> {
    let location = &target.location;
    system::create_private_folder(&location.data_folder())?;
    if let Some(python) = install::chosen_python() {
        return start(&python, location).map_err(|error| {
            error.about("CARDWRIGHT_PYTHON must name a Python that has the anki package")
        });
    }
    let environment = Environment::at_least(target.oldest_engine)?;
    if environment.installed().is_some_and(|python| start(&python, location).is_ok()) {
        return Ok(());
    }
    start(&environment.install()?, location)
}

fn start(python: &Path, location: &Location) -> Result<()> {
    let log_path = location.data_folder().join("bridge.log");
    let log = File::create(&log_path).could_not(format_args!("write {}", log_path.display()))?;
    let mut command = install::quiet(python);
    command.args(["-c", LOADER]).arg(&location.collection).arg(location.data_folder());
    // Other processes will share it, so a Ctrl-C meant for this one must not reach it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    keep_our_pipes_from_children();
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn())
        .could_not(format_args!("run {}", python.display()))?;

    // If either pipe fails, the child has died, and its log says why.
    let _ = child.stdin.take().map(|mut input| write!(input, "{BRIDGE_SOURCE}\0{HEADLESS_SOURCE}"));
    let mut lines = child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).lines());
    if lines.by_ref().map_while(Result::ok).any(|line| line == "ready") {
        std::thread::spawn(move || child.wait());
        return Ok(());
    }
    let status = child.wait().could_not("wait for Anki's engine")?;
    if status.success() {
        return Ok(());
    }
    let said = install::last_lines(&fs::read(log_path).unwrap_or_default(), 1);
    Err(Error::unavailable(format!("Anki's engine did not start ({status}). {said}")))
}

/// The bridge outlives us, and whoever reads our output would wait for it to close its copy.
#[cfg(windows)]
#[allow(unsafe_code)]
fn keep_our_pipes_from_children() {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: it only clears a flag, and fails harmlessly on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
