//! A stand-in for `gh api`, which most tests use because the real gh takes 70 ms to start.
//!
//! It knows one form of the command, and sends that request to the socket in gh's config. For
//! anything else it becomes the real gh, so it never accepts what gh would refuse.
//! `github::stand_in` compares what the two print.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, fs};

const API: &str = "https://api.github.com";

struct Call<'a> {
    socket: String,
    method: &'a str,
    path: &'a str,
    has_input: bool,
}

impl<'a> Call<'a> {
    fn parse(arguments: &[&'a str]) -> Option<Self> {
        let ["api", "-i", "--hostname", "github.com", "-X", method, path, rest @ ..] = arguments
        else {
            return None;
        };
        let has_input = rest == ["--input", "-"];
        // gh would fill in a placeholder.
        let is_plain = (has_input || rest.is_empty()) && !path.contains([':', '{']);
        let is_logged_in = env::var("GH_TOKEN").is_ok_and(|token| !token.is_empty());
        let config = fs::read_to_string(env::home_dir()?.join(".config/gh/config.yml")).ok()?;
        let socket = config.lines().find_map(|line| line.strip_prefix("http_unix_socket: "))?;
        (is_plain && is_logged_in).then(|| Self { socket: socket.into(), method, path, has_input })
    }

    /// Returns the whole reply, having followed any redirect with a read, as gh does.
    fn send(&self) -> io::Result<String> {
        let mut body = String::new();
        if self.has_input {
            io::stdin().read_to_string(&mut body)?;
        }
        let mut reply = self.exchange(self.method, &format!("/{}", self.path), &body)?;
        while let Some(target) = redirect(&reply) {
            reply = self.exchange("GET", target, "")?;
        }
        Ok(reply)
    }

    fn exchange(&self, method: &str, target: &str, body: &str) -> io::Result<String> {
        let length = body.len();
        let request =
            format!("{method} {target} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n{body}");
        let mut stream = UnixStream::connect(&self.socket)?;
        stream.write_all(request.as_bytes())?;
        match io::read_to_string(stream)? {
            reply if reply.is_empty() => Err(io::Error::other("EOF")),
            reply => Ok(reply),
        }
    }
}

fn redirect(reply: &str) -> Option<&str> {
    let mut headers = reply.lines().take_while(|line| !line.is_empty());
    headers.find_map(|line| line.strip_prefix("Location: ")?.strip_prefix(API))
}

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let Some(call) = Call::parse(&words) else {
        return Err(Command::new("real-gh").arg0("gh").args(words).exec());
    };
    let reply = call.send()?;
    io::stdout().write_all(reply.as_bytes())?;
    Ok(if reply.starts_with("HTTP/1.1 2") { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
