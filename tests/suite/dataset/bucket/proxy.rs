//! An HTTP proxy on loopback that counts requests and makes them go wrong.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use itertools::Itertools;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    /// In lower case.
    pub headers: String,
}

impl Request {
    pub fn is(&self, method: &str, part: &str) -> bool {
        self.method == method && self.target.contains(part)
    }
}

pub enum Action {
    Pass,
    /// The server gets the request, and the client no reply.
    LoseReply,
    /// The server does not get it.
    HangUp,
    Answer(u16, String),
    /// Without `If-None-Match`, and so without the signature that covers it.
    Unconditional,
}

pub struct Proxy {
    pub endpoint: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Proxy {
    /// The request waits while `rule` runs.
    pub fn to(server: &str, rule: impl Fn(&Request) -> Action + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let (server, seen) = (server.trim_start_matches("http://").to_owned(), proxy.seen.clone());
        let noting = move |request: &Request| {
            seen.lock().unwrap().push(request.clone());
            rule(request)
        };
        thread::spawn(move || {
            thread::scope(|scope| {
                for client in listener.incoming().flatten() {
                    scope.spawn(|| serve(client, &server, &noting));
                }
            })
        });
        proxy
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn serve(mut client: TcpStream, server: &str, rule: &dyn Fn(&Request) -> Action) -> io::Result<()> {
    let mut reader = BufReader::new(&client);
    let mut lines: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let words = lines.first().and_then(|line| line.split(' ').map(str::to_owned).next_tuple());
    let Some((method, target)) = words else { return Ok(()) };
    let request = Request { method, target, headers: lines.join("\n").to_lowercase() };
    let length = request.headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let action = rule(&request);
    match &action {
        Action::HangUp => return Ok(()),
        Action::Answer(status, text) => {
            let length = text.len();
            return write!(client, "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{text}");
        }
        Action::Unconditional => {
            lines.retain(|line| !line.starts_with("if-none-match") && !line.starts_with("authoriz"))
        }
        Action::Pass | Action::LoseReply => {}
    }
    let mut upstream = TcpStream::connect(server)?;
    upstream.write_all(&[(lines.join("\r\n") + "\r\nConnection: close\r\n\r\n").into_bytes(), body].concat())?;
    // SeaweedFS can leave the connection open after its reply, so nothing may wait for the end.
    match action {
        Action::LoseReply => upstream.read_exact(&mut [0]),
        _ => io::copy(&mut upstream, &mut client).map(drop),
    }
}
