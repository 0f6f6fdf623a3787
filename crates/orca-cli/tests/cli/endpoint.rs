//! An HTTP server on loopback that stands for ntfy, Slack or the list of prices.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use orca_fixtures::testing::PATIENCE;
use parking_lot::Mutex;
use serde_json::Value;

pub(crate) struct Endpoint {
    pub(crate) url: String,
    answers: Arc<Mutex<Answers>>,
    requests: Receiver<Request>,
}

struct Answers {
    first: VecDeque<u16>,
    status: u16,
    body: String,
}

pub(crate) struct Request {
    /// In lower case.
    pub(crate) head: String,
    pub(crate) body: String,
    /// What it was answered with.
    status: u16,
}

impl Endpoint {
    /// It answers with these statuses in turn, and then with 200. Each answer repeats the path.
    pub(crate) fn answering(statuses: &[u16]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/secret", listener.local_addr().unwrap());
        let answers = Arc::new(Mutex::new(Answers {
            first: statuses.iter().copied().collect(),
            status: 200,
            body: "/secret".to_owned(),
        }));
        let (sender, requests) = mpsc::channel();
        let shared = Arc::clone(&answers);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A sender that is ended half-way has sent nothing.
                let Some((head, body)) = read(&stream) else {
                    continue;
                };
                let mut answers = shared.lock();
                let status = answers.first.pop_front().unwrap_or(answers.status);
                let (length, answer) = (answers.body.len(), &answers.body);
                let headers = "Connection: close\r\nLocation: /secret\r\nContent-Length:";
                let _ = write!(
                    &stream,
                    "HTTP/1.1 {status} X\r\n{headers} {length}\r\n\r\n{answer}"
                );
                let _ = sender.send(Request { head, body, status });
            }
        });
        Self {
            url,
            answers,
            requests,
        }
    }

    /// Changes what it answers from now on.
    pub(crate) fn answer(&self, status: u16, body: &str) {
        let mut answers = self.answers.lock();
        (answers.status, answers.body) = (status, body.to_owned());
    }

    pub(crate) fn next(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }

    pub(crate) fn next_json(&self) -> Value {
        serde_json::from_str(&self.next().body).unwrap()
    }

    /// The next body that was not refused.
    pub(crate) fn next_accepted(&self) -> Value {
        let accepted = std::iter::repeat_with(|| self.next()).find(|request| request.status == 200);
        serde_json::from_str(&accepted.unwrap().body).unwrap()
    }
}

fn read(stream: &TcpStream) -> Option<(String, String)> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).ok()? > "\r\n".len() {}
    let head = Some(head.to_lowercase()).filter(|head| head.ends_with("\r\n\r\n"))?;
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    Some((head, String::from_utf8(body).unwrap()))
}
