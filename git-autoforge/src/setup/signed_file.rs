//! Files that autoforge may replace or remove only while they have its signature.

use std::path::{Path, PathBuf};

use crate::model::{IoContext, Result};

pub fn is_ours(path: &Path, signature: &str) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file())
        && std::fs::read_to_string(path).is_ok_and(|text| text.contains(signature))
}

pub fn write_unless_foreign(
    path: PathBuf,
    text: &str,
    signature: &str,
    warnings: &mut Vec<String>,
) -> Result<Option<PathBuf>> {
    if path.symlink_metadata().is_ok() && !is_ours(&path, signature) {
        warnings.push(format!("kept {}, which autoforge did not write", path.display()));
        return Ok(None);
    }
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder).while_trying("create", folder)?;
    // A partial file would lack its signature, and be mistaken for somebody else's.
    std::fs::write(&path, text)
        .inspect_err(|_| drop(std::fs::remove_file(&path)))
        .while_trying("write", &path)?;
    Ok(Some(path))
}

pub fn remove(path: PathBuf, signature: &str) -> Result<Option<PathBuf>> {
    if !is_ours(&path, signature) {
        return Ok(None);
    }
    std::fs::remove_file(&path).while_trying("remove", &path)?;
    Ok(Some(path))
}
