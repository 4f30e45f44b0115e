//! Running a tool on a blocking thread, while this task speaks to the client for it.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    ProgressNotificationParam,
};
use tokio::sync::mpsc;

use super::ask::Asker;
use super::{Answer, Context, Handler};
use crate::Call;
use crate::call::Event;

/// The name goes into the journal, and the client chooses it.
const CLIENT_NAME_CHARS: usize = 80;

pub(super) async fn answer(
    handler: &Handler,
    request: CallToolRequestParams,
    context: Context,
) -> Answer<CallToolResponse> {
    let mut asker = Asker::new(&handler.questions, &request, &context);
    let (sender, mut events) = mpsc::unbounded_channel();
    let call = Call {
        client: client_name(&context),
        remote: handler.remote,
        cancelled: context.ct.clone(),
        events: Some(sender),
    };
    let arguments = request.arguments.unwrap_or_default().into();
    let work = handler.blocking(move |server| server.call(&call, &request.name, arguments));

    let mut reported = f64::NEG_INFINITY;
    // The events end when the handler returns and drops its call.
    while let Some(event) = events.recv().await {
        match event {
            Event::Progress { done, total, message } if done > reported => {
                reported = done;
                report(&context, done, total, message).await;
            }
            Event::Progress { .. } => {}
            Event::Question { text, answer } => drop(answer.send(asker.ask(text).await)),
        }
    }
    Ok(match (work.await?, asker.into_input_required()) {
        (Ok(reply), _) => reply.into_result().into(),
        (Err(_), Some(input_required)) => input_required.into(),
        (Err(error), None) => CallToolResult::error(vec![ContentBlock::text(error.message)]).into(),
    })
}

fn client_name(context: &Context) -> String {
    // For a request that names no client, rmcp fills in its own name.
    match context.client_info().filter(|client| *client != Default::default()) {
        Some(client) => client.name.chars().take(CLIENT_NAME_CHARS).collect(),
        None => "unnamed client".to_owned(),
    }
}

async fn report(context: &Context, done: f64, total: Option<f64>, message: String) {
    if let Some(token) = context.meta.get_progress_token() {
        let mut progress = ProgressNotificationParam::new(token, done).with_message(message);
        progress.total = total;
        // A client that has gone needs no report.
        context.ct.run_until_cancelled(context.peer.notify_progress(progress)).await;
    }
}
