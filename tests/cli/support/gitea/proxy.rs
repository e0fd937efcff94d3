//! An HTTP proxy in front of the tests' Gitea, which can break any write, or page as a newer one.
//!
//! git and autoforge find it in `http_proxy`, as they would a company's. It serves one request a
//! connection, and connects only to that server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::SERVER;
use crate::support::Scratch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The request never arrives, and the client is left waiting.
    Hang,
    DoneThenHang,
    /// The request is served, and the reply is lost.
    DoneThenCut,
    /// The connection is cut, and the request arrives later, just before its repetition.
    Late,
    /// The same, but both arrive together.
    LateTogether,
}

type Rule = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

#[derive(Default)]
struct State {
    rule: Option<Rule>,
    page_size: Option<usize>,
    writes: Vec<String>,
    late: Vec<(String, Fault, Vec<u8>)>,
    hanging: Vec<TcpStream>,
}

#[derive(Clone)]
pub struct Proxy(Arc<Mutex<State>>);

impl Proxy {
    pub fn start(scratch: &mut Scratch) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        scratch.set_env("http_proxy", &format!("http://{}", listener.local_addr().unwrap()));
        let proxy = Self(Arc::default());
        let serving = proxy.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let proxy = serving.clone();
                std::thread::spawn(move || proxy.serve(client));
            }
        });
        proxy
    }

    /// Asks `rule` about each write, which is named as in `POST pulls` or `POST git-receive-pack`.
    pub fn on_write(&self, rule: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        self.0.lock().unwrap().rule = Some(Box::new(rule));
    }

    /// From now on the server's pages hold this many items, and a list that is asked for with no
    /// page gives its first, as since Gitea 1.26.
    pub fn page_by(&self, size: usize) {
        self.0.lock().unwrap().page_size = Some(size);
    }

    /// Every write that reached the proxy.
    pub fn writes(&self) -> Vec<String> {
        self.0.lock().unwrap().writes.clone()
    }

    pub fn has_hung(&self) -> bool {
        !self.0.lock().unwrap().hanging.is_empty()
    }

    /// Cuts the connections that were left waiting.
    pub fn release(&self) {
        self.0.lock().unwrap().hanging.clear();
    }

    fn serve(&self, mut client: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(client.try_clone().ok()?);
        let mut head = read_head(&mut reader)?;
        if head.starts_with("CONNECT ") {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
            head = read_head(&mut reader)?;
        }
        let page_size = self.0.lock().unwrap().page_size;
        if let Some(size) =
            page_size.filter(|_| head.starts_with("GET ") && head.contains("/api/v1/"))
        {
            if head.contains("/settings/api ") {
                let body = format!("{{\"max_response_items\": {size}}}");
                return write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}").ok();
            }
            head = with_paging(&head, size);
        }
        let (name, request) = read_request(&head, &mut reader)?;
        if name.starts_with("GET ") || name.ends_with("git-upload-pack") {
            return client.write_all(&forward(&request)).ok();
        }

        let mut state = self.0.lock().unwrap();
        state.writes.push(name.clone());
        let fault = state.rule.as_mut().and_then(|rule| rule(&name));
        let late = Vec::from_iter(state.late.extract_if(.., |(held, ..)| *held == name));
        if let Some(fault @ (Fault::Late | Fault::LateTogether)) = fault {
            state.late.push((name, fault, request));
            return None;
        }
        drop(state);
        let reply = std::thread::scope(|scope| {
            for (_, fault, request) in &late {
                let served = scope.spawn(|| forward(request));
                if *fault == Fault::Late {
                    served.join().unwrap();
                }
            }
            (fault != Some(Fault::Hang)).then(|| forward(&request))
        });
        match fault {
            None => client.write_all(&reply?).ok()?,
            Some(Fault::Hang | Fault::DoneThenHang) => self.0.lock().unwrap().hanging.push(client),
            Some(_) => {}
        }
        Some(())
    }
}

fn with_paging(head: &str, size: usize) -> String {
    let (target, rest) = head.split_once(" HTTP/").unwrap();
    let (route, query) = target.split_once('?').unwrap_or((target, ""));
    // The server reads the first of two values.
    format!("{route}?limit={size}&{query}&page=1 HTTP/{rest}")
}

fn read_head(reader: &mut impl BufRead) -> Option<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|count| *count > 0)?;
    }
    Some(head)
}

/// The request's name, and the bytes to forward.
fn read_request(head: &str, reader: &mut impl Read) -> Option<(String, Vec<u8>)> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(head.as_bytes()).unwrap();
    let (method, target) = (parsed.method?, parsed.path?);
    let path = target.strip_prefix(&SERVER.url()).unwrap_or(target);
    let mut request = format!("{method} {path} HTTP/1.1\r\nConnection: close\r\n");
    let mut body = Vec::new();
    for header in parsed.headers.iter() {
        let value = str::from_utf8(header.value).unwrap();
        match header.name.to_lowercase().as_str() {
            "connection" => continue,
            "content-length" => body.resize(value.parse().unwrap(), 0),
            "transfer-encoding" => panic!("{method} {path} is too large for this proxy"),
            _ => {}
        }
        request += &format!("{}: {value}\r\n", header.name);
    }
    reader.read_exact(&mut body).ok()?;
    let within_repository = path.trim_start_matches("/api/v1/repos").splitn(4, '/').last()?;
    Some((format!("{method} {within_repository}"), [request.as_bytes(), b"\r\n", &body].concat()))
}

fn forward(request: &[u8]) -> Vec<u8> {
    let mut server = TcpStream::connect(("127.0.0.1", SERVER.port)).unwrap();
    server.write_all(request).unwrap();
    let mut reply = Vec::new();
    server.read_to_end(&mut reply).unwrap();
    reply
}
