//! A real sshd on loopback. The test owns the socket, so it needs no free port and can cut it.

use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::{Scratch, run};

pub struct Sshd {
    address: SocketAddr,
    shared: Arc<Shared>,
    /// The value for `validation.runner`.
    pub runner: String,
}

#[derive(Default)]
struct Shared {
    sessions: Mutex<Vec<(TcpStream, Child)>>,
    is_closed: AtomicBool,
}

impl Sshd {
    /// Commands run with `box/home` as their home and `box/tmp` for temporary files.
    pub fn start(scratch: &Scratch) -> Self {
        scratch.provide("ssh");
        scratch.provide("ssh-keygen");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        write_config(scratch, address.port());
        let (mut server, shared) = (server_command(scratch), Arc::new(Shared::default()));
        let state = Arc::clone(&shared);
        std::thread::spawn(move || {
            let is_open = |_: &TcpStream| !state.is_closed.load(Ordering::SeqCst);
            for stream in listener.incoming().flatten().take_while(is_open) {
                let end = || OwnedFd::from(stream.try_clone().unwrap());
                let session = server.stdin(end()).stdout(end()).spawn().unwrap();
                state.sessions.lock().unwrap().push((stream, session));
            }
        });
        let runner = format!("ssh -F {} buildbox", scratch.path("box/ssh_config").display());
        Self { address, shared, runner }
    }

    /// Breaks every open connection, as a network would.
    pub fn cut(&self) {
        for (stream, _) in self.shared.sessions.lock().unwrap().iter() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    pub fn connections(&self) -> usize {
        self.shared.sessions.lock().unwrap().len()
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
        self.cut();
        for (_, session) in self.shared.sessions.lock().unwrap().iter_mut() {
            let _ = session.wait();
        }
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn write_config(scratch: &Scratch, port: u16) {
    for folder in ["box/home", "box/tmp"] {
        std::fs::create_dir_all(scratch.path(folder)).unwrap();
    }
    for key in ["host_key", "user_key"] {
        let options = ["-q", "-t", "ed25519", "-N", "", "-f", key];
        run(scratch.command("box", "ssh-keygen").args(options), "").expect(0);
    }
    let (place, bin) = (scratch.path("box"), scratch.path("bin"));
    let (place, bin) = (place.display(), bin.display());
    let server = format!(
        "HostKey {place}/host_key\nAuthorizedKeysFile {place}/user_key.pub\nStrictModes no\n\
         PasswordAuthentication no\nPermitUserRC no\n\
         SetEnv HOME={place}/home TMPDIR={place}/tmp PATH={bin}:/usr/bin:/bin\n"
    );
    scratch.write("box/sshd_config", server);
    let user = if is_root() { "User builder\n" } else { "" };
    let client = format!(
        "Host buildbox\nHostName 127.0.0.1\nPort {port}\n{user}BatchMode yes\nHostKeyAlias box\n\
         IdentityFile {place}/user_key\nIdentitiesOnly yes\nUserKnownHostsFile {place}/known_hosts\n"
    );
    scratch.write("box/ssh_config", client);
    scratch.write("box/known_hosts", format!("box {}", scratch.read("box/host_key.pub")));
    scratch.write("box/passwd", format!("builder:x:1000:1000::{place}/home:/bin/sh\n"));
}

/// As root, sshd insists on a system account and folder of its own; as anyone else it does not.
fn server_command(scratch: &Scratch) -> Command {
    let find = |program| which::which(program).expect("a program is missing; run scripts/test");
    let mut command = scratch.command("box", if is_root() { find("bwrap") } else { "env".into() });
    if is_root() {
        command.args(["--dev-bind", "/", "/", "--unshare-user", "--uid", "1000", "--gid", "1000"]);
        command.arg("--ro-bind").arg(scratch.path("box/passwd")).arg("/etc/passwd");
    }
    command.arg(find("sshd")).arg("-i");
    command.arg("-f").arg(scratch.path("box/sshd_config")).arg("-E").arg(scratch.path("box/log"));
    command
}
