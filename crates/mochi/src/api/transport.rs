//! Sends requests one at a time, and again where that is safe.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cardwright_core::system::now_millis;
use chrono::DateTime;
use serde_json::Value;
use ureq::http::Response;
use ureq::unversioned::multipart::{Form, Part};
use ureq::{Agent, Body, RequestBuilder};

use super::failure::{Failure, message_in};
use crate::lock::Turn;
use crate::settings::Settings;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// How often a request that is safe to repeat is sent when it fails, not counting 429s.
const ATTEMPTS: u32 = 3;
const LARGEST_ANSWER: u64 = 256 << 20;

pub enum Request<'a> {
    Get(&'a [(&'a str, &'a str)]),
    /// The one request that does harm when it arrives twice.
    Create(&'a Value),
    Update(&'a Value),
    Upload {
        name: &'a str,
        mime: &'a str,
        bytes: &'a [u8],
    },
    Delete,
}

pub struct Transport {
    agent: Agent,
    base_url: String,
    key: String,
    credentials: String,
    timeout: Duration,
    lock: PathBuf,
    /// How far Mochi's clock was ahead of ours at its last answer, in milliseconds.
    lead: AtomicI64,
}

struct Answer {
    code: u16,
    retry_after: Option<Duration>,
    body: String,
}

impl Transport {
    pub fn new(settings: &Settings) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(settings.timeout))
            .user_agent(concat!("cardwright/", env!("CARGO_PKG_VERSION")))
            .accept("application/json");
        Self {
            agent: config.build().new_agent(),
            base_url: settings.base_url.clone(),
            key: settings.key.clone(),
            credentials: BASE64_STANDARD.encode(format!("{}:", settings.key)),
            timeout: settings.timeout,
            // Shared by all keys, since two of them may belong to one account.
            lock: settings.folder.join("requests.lock"),
            lead: AtomicI64::new(0),
        }
    }

    pub fn clock_lead(&self) -> i64 {
        self.lead.load(Relaxed)
    }

    /// The answer's JSON; null when the body is empty or something else.
    pub fn send(&self, path: &str, request: &Request) -> Result<Value, Failure> {
        let deadline = Instant::now() + self.timeout.mul_f32(1.5);
        let mut pause = FIRST_PAUSE;
        let mut failures = 0;
        let mut doubt = None;
        loop {
            let (failure, asked_pause) = match self.exchange(path, request) {
                Ok(Answer { code: 200..300, body, .. }) => {
                    return Ok(serde_json::from_str(&body).unwrap_or_default());
                }
                Ok(Answer { code, retry_after, body }) => (
                    Failure::Status { code, message: message_in(&self.redact(&body)) },
                    retry_after,
                ),
                Err(failure) => (failure, None),
            };
            let is_busy = failure.is_status(429);
            let is_repeatable = matches!(failure, Failure::Unsent(_))
                || failure.may_have_acted() && !matches!(request, Request::Create(_));
            failures += u32::from(!is_busy);
            let wait = asked_pause.unwrap_or_default().max(pause);
            let has_time = wait < deadline.saturating_duration_since(Instant::now());
            if !(has_time && (is_busy || is_repeatable && failures < ATTEMPTS)) {
                // A later refusal does not show that an earlier attempt did nothing.
                return Err(doubt.filter(|_| failure.is_outage()).unwrap_or(failure));
            }
            if failure.may_have_acted() {
                doubt = Some(failure);
            }
            thread::sleep(wait);
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    fn exchange(&self, path: &str, request: &Request) -> Result<Answer, Failure> {
        let _turn = Turn::wait(&self.lock, self.timeout * 2)
            .map_err(|error| Failure::Unsent(error.to_string()))?;
        let answer = self.call(&format!("{}/{path}", self.base_url), request);
        answer.inspect(|response| self.note_clock(response)).and_then(read).map_err(|error| {
            match error {
                ureq::Error::Timeout(_) => {
                    Failure::Unanswered(format!("timed out after {} s", self.timeout.as_secs()))
                }
                _ if never_left(&error) => Failure::Unsent(self.redact(&error.to_string())),
                _ => Failure::Unanswered(self.redact(&error.to_string())),
            }
        })
    }

    fn note_clock(&self, response: &Response<Body>) {
        if let Some(Ok(time)) = header(response, "Date").map(DateTime::parse_from_rfc2822) {
            self.lead.store(time.timestamp_millis() - now_millis(), Relaxed);
        }
    }

    fn call(&self, url: &str, request: &Request) -> Result<Response<Body>, ureq::Error> {
        match request {
            Request::Get(query) => {
                self.signed(self.agent.get(url)).query_pairs(query.iter().copied()).call()
            }
            Request::Create(body) | Request::Update(body) => self
                .signed(self.agent.post(url))
                .content_type("application/json")
                .send(body.to_string()),
            Request::Upload { name, mime, bytes } => {
                let file = Part::bytes(bytes).file_name(name).mime_str(mime)?;
                self.signed(self.agent.post(url)).send(Form::new().part("file", file))
            }
            Request::Delete => self.signed(self.agent.delete(url)).call(),
        }
    }

    fn signed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        request.header("Authorization", format!("Basic {}", self.credentials))
    }

    /// An error page may quote the request that it refuses.
    fn redact(&self, text: &str) -> String {
        text.replace(&self.credentials, "[key]").replace(&self.key, "[key]")
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok().map(str::trim)
}

fn read(mut response: Response<Body>) -> Result<Answer, ureq::Error> {
    let seconds = header(&response, "Retry-After").and_then(|value| value.parse().ok());
    Ok(Answer {
        code: response.status().as_u16(),
        retry_after: seconds.map(Duration::from_secs),
        body: response
            .body_mut()
            .with_config()
            .limit(LARGEST_ANSWER)
            .lossy_utf8(true)
            .read_to_string()?,
    })
}

fn never_left(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(error) => error.kind() == ErrorKind::ConnectionRefused,
        other => matches!(
            other,
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed | ureq::Error::BadUri(_)
        ),
    }
}
