//! Asking the person a yes-or-no question through their client.
//!
//! Before 2026-07-28 the server sends a request and waits. From then on it ends the call with
//! `input_required`, and the client repeats the call with the answer.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use cardwright_core::sync::lock;
use cardwright_core::{Error, Result, system};
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use serde::Deserialize;

use super::{Context, has_handshake};

const PATIENCE: Duration = Duration::from_secs(600);
const MOST_OPEN: usize = 1000;
const STATE_LENGTH: usize = 26;
const INPUT_KEY: &str = "confirm";

/// Questions that wait for a repeated call. The client holds only a random name for each, so it
/// can neither forge an answer's subject nor use one twice.
#[derive(Default)]
pub(super) struct OpenQuestions {
    open: Mutex<VecDeque<OpenQuestion>>,
    hasher: RandomState,
}

struct OpenQuestion {
    state: String,
    call: u64,
    text: String,
    earlier_answers: Vec<(String, bool)>,
    asked: Instant,
}

impl OpenQuestions {
    fn lock(&self) -> MutexGuard<'_, VecDeque<OpenQuestion>> {
        let mut open = lock(&self.open);
        while open.len() > MOST_OPEN || open.front().is_some_and(|it| it.asked.elapsed() > PATIENCE)
        {
            open.pop_front();
        }
        open
    }

    /// The answers that a repeated call brings. Without any, the person is simply asked again.
    fn redeem(&self, call: u64, request: &CallToolRequestParams) -> Option<Vec<(String, bool)>> {
        let state = request.request_state.as_ref()?;
        let response = request.input_responses.as_ref()?.get(INPUT_KEY)?;
        let agreed = is_yes(&ElicitResult::deserialize(response).ok()?);
        let mut open = self.lock();
        let place = open.iter().position(|it| it.state == *state && it.call == call)?;
        let OpenQuestion { text, mut earlier_answers, .. } = open.remove(place)?;
        earlier_answers.push((text, agreed));
        Some(earlier_answers)
    }
}

pub(super) struct Asker<'a> {
    questions: &'a OpenQuestions,
    context: &'a Context,
    way: Way,
    input_required: Option<InputRequiredResult>,
}

enum Way {
    ClientCannotAsk,
    Request,
    RepeatedCall { call: u64, answers: Vec<(String, bool)> },
}

impl<'a> Asker<'a> {
    pub fn new(
        questions: &'a OpenQuestions,
        request: &CallToolRequestParams,
        context: &'a Context,
    ) -> Self {
        let elicitation = context.client_capabilities().and_then(|it| it.elicitation);
        let way = if !elicitation.is_some_and(|it| it.supports_form()) {
            Way::ClientCannotAsk
        } else if has_handshake(context) {
            Way::Request
        } else {
            let call = questions.hasher.hash_one((&request.name, &request.arguments));
            Way::RepeatedCall { call, answers: questions.redeem(call, request).unwrap_or_default() }
        };
        Self { questions, context, way, input_required: None }
    }

    pub async fn ask(&mut self, text: String) -> Result<()> {
        let agreed = match &self.way {
            Way::ClientCannotAsk => true,
            Way::Request => self.request(&text).await?,
            Way::RepeatedCall { call, answers } => match answers.iter().find(|it| it.0 == text) {
                Some((_, agreed)) => *agreed,
                None => {
                    self.input_required = Some(self.open(*call, text, answers.clone())?);
                    return Err(Error::denied("The person has not answered yet."));
                }
            },
        };
        agreed
            .then_some(())
            .ok_or_else(|| Error::denied("The person declined. Nothing was changed."))
    }

    /// The reply that ends this call, if a question is still to be put.
    pub fn into_input_required(self) -> Option<InputRequiredResult> {
        self.input_required
    }

    async fn request(&self, text: &str) -> Result<bool> {
        let asking = self.context.peer.create_elicitation_with_timeout(form(text), Some(PATIENCE));
        let answer = self.context.ct.run_until_cancelled(asking).await;
        let answer = answer.transpose().map_err(|error| {
            Error::denied(format!("The person could not be asked ({error}). Nothing was changed."))
        })?;
        Ok(answer.as_ref().is_some_and(is_yes))
    }

    fn open(
        &self,
        call: u64,
        text: String,
        earlier_answers: Vec<(String, bool)>,
    ) -> Result<InputRequiredResult> {
        let state = system::random_text(STATE_LENGTH)?;
        let input = (INPUT_KEY.into(), InputRequest::Elicitation(ElicitRequest::new(form(&text))));
        let result = InputRequiredResult::new(Some([input].into()), Some(state.clone()));
        let question = OpenQuestion { state, call, text, earlier_answers, asked: Instant::now() };
        self.questions.lock().push_back(question);
        Ok(result)
    }
}

/// A form without fields, which clients show as the question with Accept and Decline.
fn form(text: &str) -> ElicitRequestParams {
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: text.to_owned(),
        requested_schema: ElicitationSchema::new(Default::default()),
    }
}

fn is_yes(answer: &ElicitResult) -> bool {
    answer.action == ElicitationAction::Accept
}
