//! The socket, and a thread for each connection.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use super::Hub;
use super::faults::Delivery;
use super::http::Request;

pub struct Server {
    socket: PathBuf,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(socket: &Path, hub: Hub) -> Self {
        let listener = UnixListener::bind(socket).unwrap();
        let stopping = Arc::new(AtomicBool::new(false));
        let told_to_stop = Arc::clone(&stopping);
        let thread = std::thread::spawn(move || {
            std::thread::scope(|scope| {
                let mut streams = Vec::new();
                for stream in listener.incoming() {
                    if told_to_stop.load(Ordering::SeqCst) {
                        break;
                    }
                    let (stream, hub) = (Arc::new(stream.unwrap()), &hub);
                    streams.push(Arc::downgrade(&stream));
                    scope.spawn(move || serve(hub, &stream));
                }
                for hanging in streams.iter().filter_map(std::sync::Weak::upgrade) {
                    let _ = hanging.shutdown(Shutdown::Both);
                }
            });
        });
        Self { socket: socket.into(), stopping, thread: Some(thread) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        // A connection wakes the listener, unless the scratch machine has gone already.
        if UnixStream::connect(&self.socket).is_ok() {
            let ended = self.thread.take().unwrap().join();
            // To the product a panic looks like a cut connection, which it would get over.
            assert!(ended.is_ok() || std::thread::panicking(), "the stand-in or a hook panicked");
        }
    }
}

fn serve(hub: &Hub, mut stream: &UnixStream) {
    let Some(request) = Request::read(stream) else { return };
    // Failures are ignored, as the client may have been killed.
    match hub.receive(request) {
        Delivery::Send(bytes) => drop(stream.write_all(&bytes)),
        Delivery::Hang => drop(stream.read(&mut [0])),
    }
}
