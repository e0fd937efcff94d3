//! Bundles, which carry commits between machines that cannot reach each other.

use std::collections::BTreeMap;
use std::path::Path;

use super::Repo;
use super::notes::parse_refs;
use crate::model::{CommitId, Error, IoContext, Result};

const SIZE_LIMIT: u64 = 512 << 20;

impl Repo {
    /// Writes the refs, with all that they reach beyond `base`, to an absolute path.
    pub fn write_bundle(&self, file: &Path, refs: &[String], base: &CommitId) -> Result<()> {
        let create = self.git(["bundle", "create", "--quiet"]).arg(file);
        create.args(refs).arg(format!("^{base}")).read("write the bundle").map(drop)
    }

    /// Imports the objects of a bundle that anyone may have written, and returns the refs that it
    /// names, none of which is set. An invalid bundle is refused.
    ///
    /// `git fetch` checks a bundle's objects only since 2.46, and given a folder in its place would
    /// run git inside it, so the pack is handed to `index-pack` directly.
    pub fn read_bundle(&self, file: &Path) -> Result<BTreeMap<String, CommitId>> {
        let found = file.symlink_metadata().while_trying("read", file)?;
        if !found.is_file() || found.len() > SIZE_LIMIT {
            return Err(Error::refused("it is not a plain file of at most 512 MiB"));
        }
        let mut header = std::fs::read(file).while_trying("read", file)?;
        let is_bundle = ["# v2 git bundle\n", "# v3 git bundle\n"]
            .iter()
            .any(|signature| header.starts_with(signature.as_bytes()));
        let end = memchr::memmem::find(&header, b"\n\n").filter(|_| is_bundle);
        let pack =
            header.split_off(end.ok_or_else(|| Error::refused("it is not a git bundle"))? + 2);
        let index = self.durable_git(["index-pack", "--stdin", "--fix-thin", "--strict"]);
        let indexed = index.stdin(pack).run()?;
        if !indexed.succeeded() {
            let error_text = indexed.error_text();
            let message = format!("its objects could not be imported: {error_text}");
            let is_our_fault = error_text.contains("No space left");
            return Err(if is_our_fault {
                Error::unavailable(message)
            } else {
                Error::refused(message)
            });
        }
        Ok(parse_refs(&String::from_utf8_lossy(&header)))
    }
}
