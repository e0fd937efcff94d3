//! The parts that `--part` gives, and the paths that `--drop` leaves out.

use std::collections::HashSet;
use std::str::FromStr;

use super::proposal::Group;
use crate::model::limits::MAX_PARTS;
use crate::model::paths::{PathGlob, check_each_matches};
use crate::model::{Error, PartName, Result};

/// `NAME=GLOB[,GLOB]`
#[derive(Clone, Debug)]
pub struct GivenPart {
    name: PartName,
    globs: Vec<PathGlob>,
}

impl FromStr for GivenPart {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, globs) = text.split_once('=').ok_or("write it as NAME=GLOB[,GLOB]")?;
        // A comma between braces belongs to its glob.
        let mut depth = 0;
        let globs = globs.split(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth == 0
        });
        Ok(Self {
            name: name.parse().map_err(|error: Error| error.message)?,
            globs: globs.map(|glob| glob.trim().parse()).collect::<Result<_, _>>()?,
        })
    }
}

/// Removes the paths that the globs match, and returns them.
pub(super) fn take_dropped(paths: &mut Vec<String>, globs: &[PathGlob]) -> Result<Vec<String>> {
    check_each_matches(globs, paths, "--drop")?;
    let dropped =
        paths.extract_if(.., |path| globs.iter().any(|glob| glob.is_match(path))).collect();
    if paths.is_empty() {
        return Err(Error::usage("--drop leaves nothing of the change").with_next("drop less"));
    }
    Ok(dropped)
}

/// Each path goes to the first part that names it, or else to the last part.
pub(super) fn groups(
    parts: &[GivenPart],
    paths: &[String],
    dropped: &[String],
) -> Result<Vec<Group>> {
    let wrong = |problem: String, next: &str| Err(Error::usage(problem).with_next(next));
    if parts.len() == 1 && dropped.is_empty() {
        let problem =
            "paths that no --part names go to the last, so one part would be the whole change";
        return wrong(problem.into(), "add `--part rest='*'`, or leave something out with --drop");
    }
    if parts.len() > MAX_PARTS {
        return wrong(
            format!("there are {} parts, and the limit is {MAX_PARTS}", parts.len()),
            "join some",
        );
    }
    let (all, mut left) = ([paths, dropped].concat(), paths.to_vec());
    let (mut groups, mut names) = (Vec::new(), HashSet::new());
    for (index, GivenPart { name, globs }) in parts.iter().enumerate() {
        check_each_matches(globs, &all, &format!("--part {name}"))?;
        if !names.insert(name.as_str().to_lowercase()) {
            return wrong(
                format!("two parts are called {name}"),
                "give all of a part's globs in one --part",
            );
        }
        let is_named = |path: &mut String| {
            index + 1 == parts.len() || globs.iter().any(|it| it.is_match(path))
        };
        let paths: Vec<_> = left.extract_if(.., is_named).collect();
        if paths.is_empty() {
            let problem =
                format!("the part {name} is empty: its files are dropped, or in an earlier part");
            return wrong(problem, "narrow the globs before it");
        }
        groups.push(Group {
            name: name.clone(),
            why: "One part of a larger change.".into(),
            paths,
        });
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(parts: &str, drop: &str) -> Result<String> {
        let mut paths = ["a.py", "b.py", "doc/a.md", "x/1", "x/2"].map(String::from).to_vec();
        let drop: Vec<_> = drop.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let dropped = take_dropped(&mut paths, &drop)?;
        let parts: Vec<_> = parts.split(' ').map(|it| it.parse().unwrap()).collect();
        let shown = groups(&parts, &paths, &dropped)?.into_iter().map(|it| it.paths.join(" "));
        Ok(shown.collect::<Vec<_>>().join(" | "))
    }

    #[test]
    fn a_path_goes_to_the_first_part_that_names_it_or_else_to_the_last() {
        assert_eq!(cut("a={a,b}.py,x/1 x=x/", "").unwrap(), "a.py b.py x/1 | doc/a.md x/2");
        assert_eq!(cut("a=a.py", "x *.md").unwrap(), "a.py b.py");
    }

    #[test]
    fn each_slip_is_named() {
        for (parts, drop, problem) in [
            ("a=a.py", "", "the whole change"),
            ("a=a.pyy b=*", "", "--part a: a.pyy matches no file"),
            ("a=a.py b=*", "y/", "--drop: y matches no file"),
            ("a=a.py A=b.py", "", "two parts are called A"),
            ("a=* b=b.py", "", "the part b is empty"),
            ("x=x b=b.py", "x", "the part x is empty"),
            ("a=a.py", "*", "leaves nothing"),
        ] {
            let message = cut(parts, drop).unwrap_err().message;
            assert!(message.contains(problem), "{message}");
        }
        for text in ["a", "=a.py", "a b=a.py", "a/b=a.py", "a=", "a=a.py,", "a=[", "a=}{,"] {
            assert!(text.parse::<GivenPart>().is_err(), "{text}");
        }
    }
}
