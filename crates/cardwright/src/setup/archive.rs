//! Writing the zip files that Claude Desktop and Anki install from.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use cardwright_core::{Context, Result};
use zip::ZipWriter;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

pub const LICENSE: &str = include_str!("../../../../LICENSE");

pub struct Member {
    pub path: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
}

impl Member {
    pub fn file(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), mode: 0o644 }
    }

    pub fn this_program(path: impl Into<String>) -> Result<Self> {
        let bytes = env::current_exe().and_then(fs::read).could_not("read this program")?;
        Ok(Self { mode: 0o755, ..Self::file(path, bytes) })
    }
}

pub fn write(file: &Path, members: impl IntoIterator<Item = Member>) -> Result<()> {
    let pack = || -> ZipResult<()> {
        let mut archive = ZipWriter::new(File::create(file)?);
        for Member { path, bytes, mode } in members {
            archive.start_file(path, SimpleFileOptions::default().unix_permissions(mode))?;
            archive.write_all(&bytes)?;
        }
        archive.finish().map(drop)
    };
    pack().could_not(format_args!("write {}", file.display()))
}
