//! Telling the client how far a call has come, without flooding it.

use std::time::{Duration, Instant};

use rmcp::model::ProgressNotificationParam;

use super::Context;

/// After the first few reports, only the last may follow another sooner than `PAUSE`.
const UNPACED: u32 = 10;
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Progress<'a> {
    context: &'a Context,
    sent: u32,
    last: Option<(f64, Instant)>,
}

impl<'a> Progress<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, sent: 0, last: None }
    }

    pub async fn report(&mut self, done: f64, total: Option<f64>, message: String) {
        let Some(token) = self.context.meta.get_progress_token() else { return };
        let is_urgent = self.sent < UNPACED || total == Some(done);
        if self.last.is_none_or(|(had, at)| done > had && (is_urgent || at.elapsed() >= PAUSE)) {
            (self.sent, self.last) = (self.sent + 1, Some((done, Instant::now())));
            let mut progress = ProgressNotificationParam::new(token, done).with_message(message);
            progress.total = total;
            // A client that has gone needs no report.
            self.context.ct.run_until_cancelled(self.context.peer.notify_progress(progress)).await;
        }
    }
}
