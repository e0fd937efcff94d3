//! A web server on loopback, as it might be in front of a Gitea or in place of one.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub enum Behaviour {
    /// Answers each request with this status and these headers.
    Answer(String),
    /// Removes `/code` from the path, and passes the request to this port.
    StripSubPath(u16),
}

pub struct Front {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Front {
    pub fn start(behaviour: Behaviour) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let heads = Arc::<Mutex<Vec<String>>>::default();
        let seen = Arc::clone(&heads);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (behaviour, seen) = (behaviour.clone(), Arc::clone(&seen));
                std::thread::spawn(move || serve(client, &behaviour, &seen));
            }
        });
        Self { url, heads }
    }

    pub fn answering(head: &str) -> Self {
        Self::start(Behaviour::Answer(head.into()))
    }

    /// The first line and the headers of every request so far.
    pub fn requests(&self) -> String {
        self.heads.lock().unwrap().concat()
    }
}

fn serve(
    mut client: TcpStream,
    behaviour: &Behaviour,
    seen: &Mutex<Vec<String>>,
) -> io::Result<()> {
    let mut reader = BufReader::new(client.try_clone()?);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: String = lines.map(|line| line + "\r\n").collect();
    seen.lock().unwrap().push(head.clone());
    let end = "Connection: close\r\n\r\n";
    match behaviour {
        Behaviour::StripSubPath(port) if head.contains(" /code/") => {
            let mut server = TcpStream::connect(("127.0.0.1", *port))?;
            write!(server, "{}{end}", head.replacen(" /code/", " /", 1))?;
            let mut upstream = server.try_clone()?;
            std::thread::spawn(move || io::copy(&mut reader, &mut upstream));
            io::copy(&mut server, &mut client)?;
            client.shutdown(Shutdown::Write)
        }
        Behaviour::StripSubPath(_) => write!(client, "HTTP/1.1 404 Not Found\r\n{end}"),
        Behaviour::Answer(answer) => write!(client, "HTTP/1.1 {answer}\r\n{end}"),
    }
}
