//! Adds fingerprints to `gate.allow` in `.autoforge.toml`, and keeps the rest of the file.

use std::collections::HashSet;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use toml_edit::{Array, DocumentMut, Item, Value};

use crate::config::{FILE_NAME, working_tree_file};
use crate::git::Repo;
use crate::model::{Error, IoContext, Result};

/// Each entry is a fingerprint and its comment. Returns how many were new.
pub fn allow(repo: &Repo, entries: &[(&str, String)]) -> Result<usize> {
    let top = repo.work_tree().ok_or_else(|| {
        Error::usage(format!("a bare repository has no {FILE_NAME} to write"))
            .with_next("run this in a clone that has a working tree")
    })?;
    let path = top.join(FILE_NAME);
    let (text, added) = with_allowed(&working_tree_file(repo)?.unwrap_or_default(), entries)?;
    if added > 0 {
        let uses_crlf =
            std::fs::read(&path).is_ok_and(|old| old.array_windows().any(|it| it == b"\r\n"));
        let text = if uses_crlf { text.replace('\n', "\r\n") } else { text };
        replace(&path, &text).while_trying("write", &path)?;
    }
    Ok(added)
}

fn with_allowed(text: &str, entries: &[(&str, String)]) -> Result<(String, usize)> {
    let invalid =
        |cause: &str| Error::usage(format!("{FILE_NAME}: {cause}")).with_next("fix the file");
    let mut document = text.parse::<DocumentMut>().map_err(|cause| invalid(cause.message()))?;
    let gate = document.entry("gate").or_insert_with(toml_edit::table).as_table_like_mut();
    let gate = gate.ok_or_else(|| invalid("gate must be a table"))?;
    let allow = gate.entry("allow").or_insert(toml_edit::value(Array::new()));
    // One value may be written without brackets.
    if let Item::Value(one @ Value::String(_)) = allow {
        let decor = std::mem::take(one.decor_mut());
        *one = Array::from_iter([one.clone()]).into();
        *one.decor_mut() = decor;
    }
    let list = allow.as_array_mut().ok_or_else(|| invalid("gate.allow must be a list"))?;
    let known = list.iter().filter_map(Value::as_str).map(|it| it.trim().to_lowercase());
    let (mut known, before): (HashSet<_>, _) = (known.collect(), list.len());
    for (fingerprint, comment) in entries.iter().filter(|it| known.insert(it.0.to_owned())) {
        // A comment after the last entry stays on that entry's line.
        let after_last = list.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        let comment = comment.replace(char::is_control, "?");
        let lead = format!("{after_last}\n    # {comment}\n    ");
        list.push_formatted(Value::from(*fingerprint).decorated(lead, ""));
        list.set_trailing("\n");
        list.set_trailing_comma(true);
    }
    let added = list.len() - before;
    Ok((document.to_string(), added))
}

/// Writes in full before it replaces anything, so that a full disk loses no settings.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions =
        target.metadata().map_or(PermissionsExt::from_mode(0o644), |it| it.permissions());
    let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.persist(target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::with_allowed;
    use crate::config::Config;

    #[test]
    fn every_way_to_write_the_list_keeps_its_entries_and_comments() {
        for file in [
            "# note\n[gate]\nallow = ['AA']",
            "[gate]\nallow = [\n  'AA', # note\n]\n[replan]\nlimit = 1\n",
            "[gate]\nallow = [\n  'AA' # note\n]\n",
            "gate.allow = 'AA' # note\n",
            "gate = { allow = ['AA'] } # note\n",
        ] {
            let entries = ["aa", "bb", "bb", "cc"].map(|it| (it, "a\nb".to_owned()));
            let (text, added) = with_allowed(file, &entries).unwrap();
            assert_eq!(Config::from_parts(&text, &[]).unwrap().gate.allow, ["AA", "bb", "cc"]);
            assert!(added == 2 && text.matches("# note").count() == 1, "{text}");
        }
    }

    #[test]
    fn a_missing_list_or_section_is_added() {
        for file in
            ["", "# note", "[replan]\nlimit = 1", "gate.rules = ['x']", "[gate]\n[replan]\n"]
        {
            let (text, _) = with_allowed(file, &[("aa", String::new())]).unwrap();
            assert_eq!(Config::from_parts(&text, &[]).unwrap().gate.allow, ["aa"]);
            assert!(file.lines().all(|line| text.contains(line)), "{text}");
        }
    }
}
