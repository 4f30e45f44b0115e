//! Declaring a tool: what it is called, what it needs from the rules, and how it runs.

use cardwright_core::policy::Policy;
use cardwright_core::{Error, ErrorKind, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Anki;
use crate::changes::submit;
use crate::collection::Session;
use crate::collection::plan::{Plan, Record};

/// Completes a write's answer from what it did, whether it was applied at once or by token.
pub type Finish = fn(&Session, &Record, &mut Map<String, Value>) -> Result<()>;

pub struct Declaration {
    pub name: &'static str,
    effect: Effect,
    description: &'static str,
    /// A tool that fails this is neither listed nor run.
    pub permit: fn(&Policy) -> Result<()>,
    pub finish: Finish,
    pub build: fn(&'static Declaration) -> Tool<Anki>,
}

#[derive(Deserialize, JsonSchema)]
struct Previewable<A> {
    #[serde(flatten)]
    input: A,
    preview: Option<bool>,
}

impl Declaration {
    /// `build` is `|tool| tool.reads(handler)`, `writes` or `runs`, with any of `Tool`'s options.
    pub const fn new(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        build: fn(&'static Declaration) -> Tool<Anki>,
    ) -> Self {
        let permit: fn(&Policy) -> Result<()> = match effect {
            Effect::Read => Policy::check_read,
            Effect::Add => Policy::check_write,
            Effect::Change => |policy| policy.check_write().and(policy.check_read()),
            Effect::Delete => |policy| policy.check_delete().and(policy.check_read()),
        };
        Self { name, effect, description, permit, finish: |_, _, _| Ok(()), build }
    }

    pub const fn permitted_by(self, permit: fn(&Policy) -> Result<()>) -> Self {
        Self { permit, ..self }
    }

    pub const fn finished_by(self, finish: Finish) -> Self {
        Self { finish, ..self }
    }

    pub fn reads<A: DeserializeOwned + JsonSchema + 'static>(
        &'static self,
        handler: fn(&Session, A) -> Result<Reply>,
    ) -> Tool<Anki> {
        self.tool(move |anki, call, input| {
            let session = self.session(anki)?;
            Ok(call.answer(handler(&session, input)?))
        })
    }

    /// The handler only plans. The tool gains a `preview` argument.
    pub fn writes<A: DeserializeOwned + JsonSchema + 'static>(
        &'static self,
        handler: fn(&Session, A) -> Result<Plan>,
    ) -> Tool<Anki> {
        self.tool(move |anki, call, Previewable { input, preview }| {
            if preview != Some(true) {
                self.prepare(anki)?;
            }
            let session = self.session(anki)?;
            let mut plan = Plan::made_in(&session, || handler(&session, input))?;
            plan.waits |= preview == Some(true);
            Ok(call.answer(Reply::json(&submit(&session, call, self.name, plan)?)?))
        })
    }

    /// For a tool with work to do while it does not hold the collection. It takes
    /// `anki.collection.session()` itself, and gives any plan to `changes::submit`.
    pub fn runs<A: DeserializeOwned + JsonSchema + 'static>(
        &'static self,
        handler: fn(&Anki, &Call, A) -> Result<Reply>,
    ) -> Tool<Anki> {
        self.tool(move |anki, call, input| {
            self.prepare(anki)?;
            // It may have written under an earlier lease, so it must not be started again.
            handler(anki, call, input).map_err(|error| match error.kind {
                ErrorKind::Interrupted if self.effect != Effect::Read => Error::unavailable(error),
                _ => error,
            })
        })
    }

    fn tool<A: DeserializeOwned + JsonSchema>(
        &self,
        handler: impl Fn(&Anki, &Call, A) -> Result<Reply> + Send + Sync + 'static,
    ) -> Tool<Anki> {
        Tool::new(self.name, self.effect, self.description, handler)
    }

    fn prepare(&self, anki: &Anki) -> Result<()> {
        (self.permit)(&*anki.collection.policy()?)?;
        match self.effect {
            Effect::Read => Ok(()),
            _ => anki.collection.engine.back_up_ahead(),
        }
    }

    fn session<'a>(&self, anki: &'a Anki) -> Result<Session<'a>> {
        let session = anki.collection.session()?;
        (self.permit)(&session.policy)?;
        Ok(session)
    }
}
