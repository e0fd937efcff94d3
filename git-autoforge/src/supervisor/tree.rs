//! Finding and ending every process that a job started, wherever it has moved since.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

/// Holds the marks of all the jobs that a process belongs to: one job may run Autoforge again.
pub const MARK_VARIABLE: &str = "AUTOFORGE_JOBS";

/// A random word that a job's processes inherit through [`MARK_VARIABLE`].
///
/// One read from disk must have the full shape: a shorter word is found in every environment,
/// and every process with a mark gets killed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Mark(String);

impl Mark {
    const DIGITS: usize = 16;

    pub fn random() -> Result<Self, getrandom::Error> {
        Ok(Self(format!("{:0width$x}", getrandom::u64()?, width = Self::DIGITS)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Mark {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Self, Self::Error> {
        let is_whole = word.len() == Self::DIGITS && word.bytes().all(|b| b.is_ascii_hexdigit());
        is_whole.then_some(Self(word)).ok_or("not a job's mark")
    }
}

/// A process id is used again; together with the time of its start, it is not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pid: i32,
    started: String,
}

impl Identity {
    pub fn of(pid: i32) -> Option<Self> {
        system::process(pid).map(|process| process.identity)
    }
}

struct Process {
    identity: Identity,
    parent: i32,
    group: i32,
}

/// What is known of a job's processes. Nothing is ever signalled by its id alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree {
    pub mark: Mark,
    /// The command itself, which leads a process group.
    pub root: Option<Identity>,
}

impl Tree {
    /// Asks every member to end, and after `grace` makes it. Says whether all are gone.
    ///
    /// `supervisor` is our own id when we are the job's supervisor, whose children all belong.
    pub fn end(
        &self,
        supervisor: Option<i32>,
        grace: Duration,
        mut meanwhile: impl FnMut(),
    ) -> bool {
        let start = Instant::now();
        let mut known = Vec::from_iter(self.root.clone());
        let mut asked = HashSet::new();
        loop {
            known = self.members(supervisor, &known);
            if known.is_empty() {
                return true;
            }
            // A process of another user's, or one stuck in the kernel, cannot be killed.
            if start.elapsed() > grace + Duration::from_secs(10) {
                return false;
            }
            for pid in known.iter().filter_map(|member| Pid::from_raw(member.pid)) {
                if start.elapsed() >= grace {
                    let _ = rustix::process::kill_process(pid, Signal::KILL);
                } else if asked.insert(pid) {
                    let _ = rustix::process::kill_process(pid, Signal::TERM);
                }
            }
            meanwhile();
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn members(&self, supervisor: Option<i32>, known: &[Identity]) -> Vec<Identity> {
        let mut others = system::processes();
        others.retain(|process| process.identity.pid != std::process::id().cast_signed());
        let marked = system::marked(&others, self.mark.as_str());
        let root = self.root.as_ref().map(|root| root.pid);
        let mut parents: HashSet<i32> = supervisor.into_iter().collect();
        // The group's id cannot have gone to another while one of ours is still in it.
        let mut group = root.filter(|_| supervisor.is_some() && !cfg!(target_os = "linux"));
        let mut members = Vec::new();
        loop {
            let belongs = |process: &mut Process| {
                marked.contains(&process.identity.pid)
                    || known.contains(&process.identity)
                    || parents.contains(&process.parent)
                    || Some(process.group) == group
            };
            let found: Vec<_> = others.extract_if(.., belongs).collect();
            if found.is_empty() {
                return members;
            }
            for process in found {
                parents.insert(process.identity.pid);
                group = group.or(root.filter(|&root| root == process.group));
                members.push(process.identity);
            }
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use super::{HashSet, Identity, Process};

    pub fn processes() -> Vec<Process> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    pub fn process(pid: i32) -> Option<Process> {
        static BOOT: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
        });
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name in brackets may hold anything, brackets too.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let (state, threads, ticks) = (fields[0], *fields.get(17)?, fields.get(19)?);
        if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
            return None;
        }
        let identity = Identity { pid, started: format!("{} {ticks}", BOOT.trim()) };
        Some(Process { identity, parent: fields[1].parse().ok()?, group: fields[2].parse().ok()? })
    }

    pub fn marked(processes: &[Process], mark: &str) -> HashSet<i32> {
        let has_mark = |pid: &i32| {
            std::fs::read(format!("/proc/{pid}/environ"))
                .is_ok_and(|variables| memchr::memmem::find(&variables, mark.as_bytes()).is_some())
        };
        processes.iter().map(|process| process.identity.pid).filter(has_mark).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{HashSet, Identity, MARK_VARIABLE, Process};
    use crate::process::Cmd;

    /// The listing, without ps itself, which would look like a child of the job's.
    fn ps(args: [&str; 2]) -> Vec<String> {
        let ps = Cmd::new("/bin/ps").args(args).env("LC_ALL", "C").env("TZ", "UTC");
        let Ok(mut child) = ps.without_env([MARK_VARIABLE]).spawn() else { return Vec::new() };
        let own_row = format!("{} ", child.id());
        let mut listing = Vec::new();
        let _ = std::io::Read::read_to_end(&mut child.stdout, &mut listing);
        let listing = String::from_utf8_lossy(&listing);
        let rows = listing.lines().map(str::trim).filter(|row| !row.starts_with(&own_row));
        rows.map(str::to_owned).collect()
    }

    pub fn processes() -> Vec<Process> {
        let parse = |row: &String| match &row.split_whitespace().collect::<Vec<_>>()[..] {
            [pid, parent, group, state, started @ ..] if !state.starts_with('Z') => Some(Process {
                identity: Identity { pid: pid.parse().ok()?, started: started.join(" ") },
                parent: parent.parse().ok()?,
                group: group.parse().ok()?,
            }),
            _ => None,
        };
        ps(["-axo", "pid=,ppid=,pgid=,stat=,lstart="]).iter().filter_map(parse).collect()
    }

    pub fn process(pid: i32) -> Option<Process> {
        processes().into_iter().find(|process| process.identity.pid == pid)
    }

    pub fn marked(_: &[Process], mark: &str) -> HashSet<i32> {
        let rows = ps(["-axEwwo", "pid=,command="]).into_iter().filter(|row| row.contains(mark));
        rows.filter_map(|row| row.split(' ').next()?.parse().ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Mark, Tree};

    fn read_tree(mark: &str) -> serde_json::Result<Tree> {
        serde_json::from_value(serde_json::json!({ "mark": mark, "root": null }))
    }

    #[test]
    fn only_a_whole_mark_is_read_back() {
        let mark = Mark::random().unwrap();
        assert_eq!(read_tree(mark.as_str()).unwrap().mark.as_str(), mark.as_str());
        for damaged in ["", "a", &mark.as_str()[1..], "PATH=/usr/local/"] {
            assert!(read_tree(damaged).is_err(), "{damaged:?}");
        }
    }
}
