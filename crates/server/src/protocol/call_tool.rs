//! Running a tool on a blocking thread, while this task speaks to the client for it.

use std::pin::pin;

use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock};
use tokio::sync::mpsc;

use super::ask::Asker;
use super::progress::Progress;
use super::{Answer, Context, Handler, has_handshake, protocol_error, signed};
use crate::Call;
use crate::call::Event;

/// The name goes into the journal, and the client chooses it.
const CLIENT_NAME_CHARS: usize = 80;

pub(super) async fn answer(
    handler: &Handler,
    request: CallToolRequestParams,
    context: Context,
) -> Answer<CallToolResponse> {
    // The replaced add-ons made this a tool error, which their clients still get.
    if !has_handshake(&context) {
        handler.server.registry.check_known(&request.name).map_err(protocol_error)?;
    }
    let mut asker = Asker::new(&handler.questions, &request, &context);
    let mut progress = Progress::new(&context);
    let (sender, mut events) = mpsc::unbounded_channel();
    let call = Call {
        client: client_name(&context),
        remote: handler.remote,
        cancelled: context.ct.clone(),
        // Ours keeps the channel open, whose closing would wake this thread just before the result.
        events: Some(sender.clone()),
    };
    let arguments = request.arguments.unwrap_or_default().into();
    let mut work = pin!(handler.blocking(move |it| it.call(&call, &request.name, arguments)));
    let outcome = loop {
        tokio::select! {
            biased;
            Some(event) = events.recv() => match event {
                Event::Progress { done, total, message } => progress.report(done, total, message).await,
                Event::Answer(reply) => break Ok(reply),
                Event::Question { text, answer } => drop(answer.send(asker.ask(text).await)),
            },
            outcome = &mut work => break outcome?,
        }
    };
    let result = match (outcome, asker.into_input_required()) {
        (Ok(reply), _) => reply.into_result(),
        (Err(_), Some(question)) => return Ok(signed!(handler, context, question).into()),
        (Err(error), None) => CallToolResult::error(vec![ContentBlock::text(error.message)]),
    };
    Ok(signed!(handler, context, result).into())
}

fn client_name(context: &Context) -> String {
    // For a request that names no client, rmcp fills in its own name.
    match context.client_info().filter(|client| *client != Default::default()) {
        Some(client) => client.name.chars().take(CLIENT_NAME_CHARS).collect(),
        None => "unnamed client".to_owned(),
    }
}
