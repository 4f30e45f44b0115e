//! A handler's view of the request that it serves.

use cardwright_core::{Error, Result};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::Reply;

pub struct Call {
    pub(crate) client: String,
    pub(crate) remote: bool,
    pub(crate) cancelled: CancellationToken,
    /// Absent when there is no MCP client to tell.
    pub(crate) events: Option<mpsc::UnboundedSender<Event>>,
}

/// What a handler's thread asks the task that holds the client to do.
pub(crate) enum Event {
    Progress { done: f64, total: Option<f64>, message: String },
    Answer(Reply),
    Question { text: String, answer: oneshot::Sender<Result<()>> },
}

impl Call {
    /// A call from this machine that no MCP client made.
    pub fn local(client: &str) -> Self {
        let cancelled = CancellationToken::new();
        Self { client: client.to_owned(), remote: false, cancelled, events: None }
    }

    /// Who is calling, in the client's own words.
    pub fn client(&self) -> &str {
        &self.client
    }

    /// Whether the caller may be on another machine, and so must not name local files.
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.is_cancelled()
    }

    /// Never waits. Reports that come too fast, or do not advance `done`, are dropped.
    pub fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        if let Some(events) = &self.events {
            events.send(Event::Progress { done, total, message: message.to_owned() }).ok();
        }
    }

    /// Gives an MCP client its reply before the handler has freed what it holds. The handler must
    /// return what this does.
    pub fn answer(&self, reply: Reply) -> Reply {
        let Some(events) = &self.events else { return reply };
        events.send(Event::Answer(reply)).ok();
        Reply::written(String::new())
    }

    /// `Ok` if the person agreed or the client cannot ask. On the newest revision the first pass
    /// gets `Err` and the whole call is repeated with the answer, so change nothing before asking.
    /// Never ask while holding the collection.
    pub fn ask_person(&self, question: &str) -> Result<()> {
        let Some(events) = &self.events else { return Ok(()) };
        let (answer, answered) = oneshot::channel();
        events.send(Event::Question { text: question.to_owned(), answer }).ok();
        answered.blocking_recv().unwrap_or_else(|_| {
            Err(Error::denied("The client left before the person answered. Nothing was changed."))
        })
    }
}
