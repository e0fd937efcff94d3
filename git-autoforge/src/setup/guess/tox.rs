//! The packages that `tox.ini` installs for a project's tests.

use crate::model::text::shell_word;

/// `deps` of `[testenv]`, as arguments for `pip install`. Empty if tox is needed to understand them.
pub fn deps(ini: &str) -> Vec<String> {
    let lines = ini.lines().map(|line| line.split(" #").next().unwrap_or_default().trim_end());
    let lines = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with(['#', ';']));
    let section = lines.skip_while(|line| *line != "[testenv]").skip(1);
    let mut section = section.take_while(|line| !line.starts_with('['));
    let first = section.find_map(|line| line.strip_prefix("deps")?.trim_start().strip_prefix('='));
    let rest = section.take_while(|line| line.starts_with([' ', '\t']));
    let items = first.into_iter().chain(rest).map(str::trim);
    // `py312: ipython` is for some environments only, and those for others may contradict it.
    let for_all = items.filter(|item| !item.is_empty() && !item.contains(": "));
    for_all.map(argument).collect::<Option<_>>().unwrap_or_default()
}

fn argument(item: &str) -> Option<String> {
    let item = item.replace("{toxinidir}/", "");
    match item.strip_prefix("-r") {
        _ if item.contains(['{', '\\']) => None,
        Some(file) => Some(format!("-r {}", shell_word(file.trim_start()))),
        None => (!item.starts_with('-')).then(|| shell_word(&item).to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_every_test_environment_installs_is_read() {
        let ini = "[testenv:lint]\r\ndeps = ruff\r\n[testenv]\r\ndeps = mock # old\r\n\r\n# no\r\n\
                   \tclick>=8; os_name != 'nt' && x\r\n  py{310,311}: ipython\r\n  -r{toxinidir}/a b.txt\r\n\
                   commands =\r\n  pytest\r\n";
        let words = shlex::split(&deps(ini).join(" ")).unwrap();
        assert_eq!(words, ["mock", "click>=8; os_name != 'nt' && x", "-r", "a b.txt"]);
    }

    #[test]
    fn a_list_that_needs_tox_is_not_read_in_part() {
        for ini in [
            "[testenv]\ndeps =\n  mock\n  {[base]deps}\n",
            "[testenv]\ndeps =\n  mock\n  --index-url=elsewhere\n",
            "[testenv]\ncommands = pytest\n[testenv:docs]\ndeps = sphinx\n",
            "deps = mock\n",
        ] {
            assert_eq!(deps(ini), [""; 0], "{ini}");
        }
    }
}
