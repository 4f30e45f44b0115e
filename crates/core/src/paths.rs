//! Which of the person's files a tool may read or create.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::{Context, Error, Result};

/// An existing file outside hidden folders. `own` folders are ours, wherever they lie, and are
/// all that a remote caller may use.
pub fn readable(is_remote: bool, typed: &str, own: &[PathBuf]) -> Result<PathBuf> {
    let path = absolute(typed)?;
    let real = path.canonicalize().ok();
    // Judged first, so that the answer does not tell which hidden files exist.
    if !real.as_ref().is_some_and(|real| is_inside(real, own)) {
        refuse_remote(is_remote)?;
        refuse_hidden(&path)?;
        real.as_deref().map_or(Ok(()), refuse_hidden)?;
    }
    real.filter(|real| real.is_file()).ok_or_else(|| {
        Error::not_found(format!(
            "There is no file at {}. The path must be on the computer that runs Cardwright; a \
             file uploaded to a chat is not, so ask the person where it is saved.",
            path.display()
        ))
    })
}

/// A name that is free, in an existing folder that is not hidden.
pub fn creatable(is_remote: bool, typed: &str, own: &[PathBuf]) -> Result<PathBuf> {
    let path = absolute(typed)?;
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    if !folder.as_ref().is_some_and(|folder| is_inside(folder, own)) {
        refuse_remote(is_remote)?;
        refuse_hidden(&path)?;
        let missing =
            || Error::not_found(format!("The folder of {} does not exist.", path.display()));
        refuse_hidden(&folder.ok_or_else(missing)?)?;
    }
    if path.symlink_metadata().is_ok() {
        return Err(Error::conflict(format!(
            "{} exists already and is never overwritten. Choose another name.",
            path.display()
        )));
    }
    Ok(path)
}

pub fn is_inside(real: &Path, folders: &[PathBuf]) -> bool {
    folders
        .iter()
        .filter_map(|folder| folder.canonicalize().ok())
        .any(|folder| real.starts_with(folder))
}

/// In lower case; empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// At most the first `limit` bytes.
pub fn read_start(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    read.could_not(format_args!("read {}", path.display()))?;
    Ok(bytes)
}

/// `name` without what some system forbids in a file's name, or would take for a folder.
pub fn safe_name(name: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || r#"/\:*?"<>|[]^{}&%#"#.contains(c);
    let parts: Vec<&str> = name.split(is_unsafe).filter(|part| !part.is_empty()).collect();
    parts.join("-").trim_matches(['.', ' ', '-']).chars().take(60).collect()
}

fn absolute(typed: &str) -> Result<PathBuf> {
    // Windows' "Copy as path" adds the quotes.
    let typed = typed.trim().trim_matches('"');
    let file_url = url::Url::parse(typed).ok().filter(|url| url.scheme() == "file");
    let in_home = typed.strip_prefix("~/").or_else(|| typed.strip_prefix("~\\"));
    let path = file_url
        .and_then(|url| url.to_file_path().ok())
        .or_else(|| Some(std::env::home_dir()?.join(in_home?)))
        .unwrap_or_else(|| typed.into());
    // Merely opening one sends the person's Windows credentials to the host that it names.
    if cfg!(windows)
        && matches!(path.as_os_str().as_encoded_bytes(), [b'\\' | b'/', b'\\' | b'/', ..])
    {
        return Err(Error::denied("Network paths are refused. Use a drive letter."));
    }
    std::path::absolute(path).map_err(|_| Error::invalid(format!("'{typed}' is not a path.")))
}

fn refuse_remote(is_remote: bool) -> Result<()> {
    if !is_remote {
        return Ok(());
    }
    Err(Error::denied(
        "A remote client cannot name the server's files. Give add_media a url or data, leave out \
         export_deck's path, and import from the folder that export_deck writes to.",
    ))
}

fn refuse_hidden(path: &Path) -> Result<()> {
    let is_hidden = |part: &Component| matches!(part, Component::Normal(name) if name.as_encoded_bytes().starts_with(b"."));
    path.components().find(is_hidden).map_or(Ok(()), |part| {
        Err(Error::denied(format!(
            "'{}' is hidden, and hidden files and folders are off limits. Use an ordinary folder.",
            part.as_os_str().display()
        )))
    })
}
