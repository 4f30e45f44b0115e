//! A catalogue with one of everything, which the protocol tests drive.
//!
//! `sampler` serves stdio; `sampler http` serves a free port.

use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{env, thread};

use cardwright_core::{Context, Result};
use cardwright_server::{
    Access, Call, Catalogue, Effect, NoArguments, Prompt, Reply, Server, Tool,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

#[derive(Default)]
struct Sampler {
    agreed: AtomicU32,
    cancelled: AtomicU32,
}

#[derive(Deserialize, JsonSchema)]
struct Text {
    text: String,
}

impl Catalogue for Sampler {
    const NAME: &'static str = "sampler";
    const INSTRUCTIONS: &'static str = "Try each tool.";

    fn tools() -> Vec<Tool<Self>> {
        vec![
            Tool::new("state", Effect::Read, "Tell what has happened.", state).view("ui://state"),
            Tool::new("measure", Effect::Read, "Count a text's bytes.", measure),
            Tool::new("count", Effect::Read, "Report progress.", count),
            Tool::new("wait", Effect::Read, "Run until cancelled.", wait),
            Tool::new("confirm", Effect::Delete, "Ask the person.", confirm),
            Tool::new("crash", Effect::Read, "Panic.", |_, _, _: NoArguments| panic!("as asked")),
        ]
    }

    fn prompts() -> Vec<Prompt> {
        let quiz = Prompt::new("quiz", "Ask for a quiz.", |values| {
            format!("Quiz me on {}.", values.get("deck").unwrap_or_default())
        });
        vec![quiz.required("deck", "What to be quizzed on")]
    }

    fn choices(&self, _argument: &str) -> Vec<String> {
        vec!["Spanish::Verbs".to_owned(), "Anatomy".to_owned()]
    }
}

fn state(sampler: &Sampler, call: &Call, _: NoArguments) -> Result<Reply> {
    let (agreed, cancelled) = (sampler.agreed.load(SeqCst), sampler.cancelled.load(SeqCst));
    let state = json!({"client": call.client(), "agreed": agreed, "cancelled": cancelled});
    Ok(Reply::json(&state)?.and_image("image/gif", b"GIF89a").structured(state))
}

fn measure(_: &Sampler, _: &Call, Text { text }: Text) -> Result<Reply> {
    Reply::json(&text.len())
}

fn count(_: &Sampler, call: &Call, _: NoArguments) -> Result<Reply> {
    for done in [1, 2].into_iter().chain(2..=1000) {
        call.progress(done.into(), Some(1000.0), "Counting");
    }
    Reply::json(&1000)
}

fn wait(sampler: &Sampler, call: &Call, _: NoArguments) -> Result<Reply> {
    call.progress(0.0, None, "Waiting");
    while !call.is_cancelled() {
        thread::sleep(Duration::from_millis(10));
    }
    Reply::json(&sampler.cancelled.fetch_add(1, SeqCst))
}

fn confirm(sampler: &Sampler, call: &Call, _: Text) -> Result<Reply> {
    call.ask_person("Really?")?;
    Reply::json(&(sampler.agreed.fetch_add(1, SeqCst) + 1))
}

fn main() -> Result<()> {
    let server = Server::new(Sampler::default(), &[])?;
    if env::args().len() == 1 {
        return server.serve_stdio();
    }
    let listener = TcpListener::bind("127.0.0.1:0").could_not("listen")?;
    eprintln!("Listening on http://{}/mcp", listener.local_addr().could_not("listen")?);
    server.serve_http(listener, Access::default())
}
