//! Takes names that the code does not export out of a JavaScript test's imports.
//!
//! Left in, such a name keeps a whole file from loading in Node.js, and is `undefined` in Vitest,
//! where an assertion on it fails as if the code were wrong. Taken out, it is a `ReferenceError` in
//! exactly the tests that use it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::syntax::blanked;
use super::tree::{Files, folder_of, join, words};

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?xm) ^(?:import|const|let|var)\b (?<head>[\w\s,*$]*?) (?:\{(?<names>[^}]*)\})? \s*
           (?:from\s* | =\s*require\() ['"](?<module>\.[^'"]*)['"] \)? [\ ]* (?:;|\r?$)"#,
    )
    .unwrap()
});

static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?xm) ^\s*export\s+ (?: \*\s*from\s*['"](?<all>[^'"]*)['"]
                                 | (?:type\s*)?\{(?<list>[^}]*)\} | (?<head>[^=(<\n]*) )"#,
    )
    .unwrap()
});

/// The test file at `path` without what `origin` exports and `code` does not. `None` if that is nothing.
pub fn without_missing_imports(path: &str, origin: &dyn Files, code: &dyn Files) -> Option<String> {
    let (text, mut missing) = (code.text(path)?, Vec::new());
    for import in IMPORT.captures_iter(&text) {
        let module = join(folder_of(path), &import["module"]);
        let Some(offered) = exports(origin, &module, 0) else { continue };
        let Some(present) = exports(code, &module, 0) else {
            missing.push(import.get_match().range());
            continue;
        };
        let Some(names) = import.name("names") else { continue };
        let mut start = names.start();
        for item in names.as_str().split_inclusive(',') {
            let name = words(item).next().unwrap_or_default();
            if offered.contains(name) && !present.contains(name) {
                missing.push(start..start + item.len());
            }
            start += item.len();
        }
    }
    (!missing.is_empty()).then(|| blanked(&text, missing))
}

/// Every name that a module may export, and perhaps more. `None` if there is no such module.
fn exports(files: &dyn Files, module: &str, depth: usize) -> Option<HashSet<String>> {
    const ENDINGS: &str = " .js .ts .mjs .cjs .jsx .tsx .mts /index.js /index.ts";
    // TypeScript imports `a.ts` as `a.js`.
    let mut paths = [module, module.trim_end_matches(".js")].into_iter().flat_map(|base| {
        ENDINGS.split(' ').map(move |ending| join("", &format!("{base}{ending}")))
    });
    let (path, text) = paths.find_map(|path| files.text(&path).map(|text| (path, text)))?;
    if !EXPORT.is_match(&text) {
        return Some(words(&text).map(String::from).collect());
    }
    let mut names = HashSet::new();
    for export in EXPORT.captures_iter(&text) {
        if let Some(other) = export.name("all").filter(|_| depth < 8) {
            let other = join(folder_of(&path), other.as_str());
            names.extend(exports(files, &other, depth + 1).unwrap_or_default());
        }
        let listed = export.name("list").or(export.name("head"));
        names.extend(listed.iter().flat_map(|it| words(it.as_str())).map(String::from));
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_code_lacks_is_taken_out() {
        let test = "import { total, CAP as cap, round } from '../src/index.js';\n\
                    import tax from '../src/tax.js'\nconst { a, b } = require('../old');\n";
        let origin = [
            ("src/index.js", "export * from './cart.js';"),
            ("src/cart.ts", "export const CAP = 1;\nexport function total() {}\nexport { round };"),
            ("src/tax.js", "export default 1;"),
            ("old.js", "module.exports = { a, b };"),
        ];
        let code = [
            ("test/a.js", test),
            ("src/index.js", "export * from './cart.js';"),
            ("src/cart.ts", "const CAP = 1;\nexport function total() {}\nexport { round };"),
            ("old.js", "exports.b = 1;"),
        ];
        let rest = without_missing_imports("test/a.js", &origin, &code).unwrap();
        assert_eq!(
            rest.split_whitespace().collect::<Vec<_>>().join(" "),
            "import { total, round } from '../src/index.js'; const { b } = require('../old');"
        );
    }
}
