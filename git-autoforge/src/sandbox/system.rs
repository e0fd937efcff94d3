//! The operating system's own folders, without its secrets and its services.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use super::view::{Access, View, places};

/// The last few are links into other folders on some systems.
const FOLDERS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store
    /gnu/store /run/current-system /var/lib/dpkg /var/lib/rpm /var/lib/gems /var/lib/texmf
    /var/lib/ca-certificates /var/cache/fontconfig /etc/resolv.conf /etc/hosts";

/// The C library asks these for the names of users and hosts.
const NAME_SERVICES: &str =
    "/var/run/nscd/socket /var/lib/sss/mc /var/lib/sss/pipes/nss /run/systemd/userdb";

pub(super) fn show(view: &mut View) {
    places(FOLDERS).for_each(|folder| view.set(folder, Access::Read));
    if rustix::process::geteuid().is_root() {
        hide_what_only_root_reads(view, Path::new("/etc"));
    }
}

fn hide_what_only_root_reads(view: &mut View, folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(found) if found.mode() & 0o004 == 0 => view.set(entry.path(), Access::Hidden),
            Ok(found) if found.is_dir() => hide_what_only_root_reads(view, &entry.path()),
            _ => {}
        }
    }
}

/// Hides the sockets in the folders that are shown, as a read-only one still takes connections.
pub(super) fn hide_services(view: &mut View) {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    for row in String::from_utf8_lossy(&table).lines() {
        let Some(socket) = row.find(" /").map(|start| Path::new(&row[start + 1..])) else {
            continue;
        };
        if view.shows(socket) && socket.metadata().is_ok_and(|it| it.file_type().is_socket()) {
            view.set(socket, Access::Hidden);
        }
    }
    places(NAME_SERVICES).for_each(|path| view.set(path, Access::Read));
}
