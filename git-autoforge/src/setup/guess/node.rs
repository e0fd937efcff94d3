//! npm, pnpm, yarn and bun, with their workspaces.

use globset::GlobBuilder;
use serde_json::Value;

use super::Project;
use super::folder::{Folder, cd};

const MANIFEST: &str = "package.json";

/// A file that shows the tool, the tool, and how it installs.
const INSTALLS: [(&str, &str, &str); 8] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    (".yarnrc.yml", "yarn", "yarn install --immutable"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun", "bun install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
    ("npm-shrinkwrap.json", "npm", "npm ci"),
    ("pnpm-workspace.yaml", "pnpm", "pnpm install --no-lockfile"),
];

struct Package<'a> {
    folder: Folder<'a>,
    manifest: Value,
    member_globs: Vec<String>,
}

pub fn recognise<'a>(folder: Folder<'a>, above: &[Folder<'a>]) -> Option<Project<'a>> {
    let is_member = |&root: &Folder<'a>| Package::read(root).has_member(folder);
    if !folder.has(MANIFEST) || above.iter().any(is_member) {
        return None;
    }
    let root = Package::read(folder);
    let members = folder.folders_with(MANIFEST).filter(|it| root.has_member(*it));
    let members: Vec<_> = members.map(Package::read).collect();
    let found = INSTALLS.into_iter().find(|(file, ..)| folder.has(file));
    let (_, tool, install) = found.unwrap_or(("", "npm", "npm install --no-package-lock"));

    let command = |script| match root.script(script) {
        Some(_) => Some(format!("{tool} run {script}")),
        None => in_members(tool, script, folder, &members),
    };
    let [lint, typecheck, build, test] = ["lint", "typecheck", "build", "test"].map(command);
    // Each command has an export of its own, and tests and other packages need what was built.
    let rest = if members.is_empty() {
        vec![typecheck, in_one([build, test])]
    } else {
        vec![in_one([build, typecheck, test])]
    };
    let commands: Vec<_> = [lint].into_iter().chain(rest).flatten().collect();
    let setup = vec![install.into()];
    (!commands.is_empty()).then_some(Project { folder, tool, setup, commands })
}

fn in_one<const N: usize>(commands: [Option<String>; N]) -> Option<String> {
    commands.into_iter().flatten().reduce(|first, second| format!("{first} && {second}"))
}

/// The command that runs a script in each member that has it.
fn in_members(
    tool: &str,
    script: &str,
    root: Folder<'_>,
    members: &[Package<'_>],
) -> Option<String> {
    let having: Vec<_> = members.iter().filter(|it| it.script(script).is_some()).collect();
    let has_placeholder = members.iter().any(|it| it.is_placeholder(script));
    (!having.is_empty()).then(|| match tool {
        "npm" if !has_placeholder => format!("npm run {script} --workspaces --if-present"),
        "pnpm" if !has_placeholder => format!("pnpm --recursive run {script}"),
        // Yarn's versions have different commands for this, and the first cannot skip a member.
        _ => {
            let folders = having.iter().map(|member| cd(root.path_to(member.folder)));
            folders
                .map(|cd| format!("({cd} && {tool} run {script})"))
                .collect::<Vec<_>>()
                .join(" && ")
        }
    })
}

impl<'a> Package<'a> {
    fn read(folder: Folder<'a>) -> Self {
        let manifest = serde_json::from_str(&folder.text(MANIFEST)).unwrap_or_default();
        Self { folder, member_globs: member_globs(folder, &manifest), manifest }
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str().filter(|_| !self.is_placeholder(name))
    }

    /// `npm init` writes a test script that only fails.
    fn is_placeholder(&self, name: &str) -> bool {
        self.manifest["scripts"][name].as_str().is_some_and(|it| it.contains("no test specified"))
    }

    /// The last glob that matches decides, and one that begins with `!` excludes.
    fn has_member(&self, inner: Folder<'_>) -> bool {
        let path = self.folder.path_to(inner);
        let matches = |glob: &&String| {
            let glob = glob.trim_start_matches('!').trim_start_matches("./").trim_end_matches('/');
            let built = GlobBuilder::new(glob).literal_separator(true).build();
            built.is_ok_and(|glob| glob.compile_matcher().is_match(path))
        };
        self.member_globs.iter().rfind(matches).is_some_and(|glob| !glob.starts_with('!'))
    }
}

fn member_globs(folder: Folder<'_>, manifest: &Value) -> Vec<String> {
    if folder.has("pnpm-workspace.yaml") {
        return pnpm_packages(&folder.text("pnpm-workspace.yaml"));
    }
    let workspaces = &manifest["workspaces"];
    let listed = workspaces.as_array().or(workspaces["packages"].as_array());
    listed.into_iter().flatten().filter_map(|glob| Some(glob.as_str()?.to_owned())).collect()
}

/// The list `packages`, with an item on each line or in brackets.
fn pnpm_packages(yaml: &str) -> Vec<String> {
    let mut lines = yaml.lines().skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().unwrap_or_default().trim_start_matches("packages:");
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let uncommented = std::iter::once(first).chain(rest).filter_map(|line| line.split('#').next());
    let items = uncommented.flat_map(|line| line.split(','));
    let globs = items.map(|item| item.trim_matches([' ', '\t', '-', '[', ']', '"', '\'']));
    globs.filter(|glob| !glob.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pnpm_packages_are_read_in_both_forms_of_a_list() {
        for yaml in [
            "a: 1\r\npackages:\r\n  # all\r\n  - 'apps/*' # ours\r\n\r\n- \"!apps/old\"\r\nb:\r\n  - c\r\n",
            "packages: [apps/*, '!apps/old']\n",
        ] {
            assert_eq!(pnpm_packages(yaml), ["apps/*", "!apps/old"]);
        }
        assert_eq!(pnpm_packages("onlyBuiltDependencies:\n  - esbuild\n"), [""; 0]);
    }
}
