//! Keeping the sessions of Streamable HTTP few. Most clients never close theirs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};
use tokio::sync::Mutex;

/// Each takes about 70 kB.
const MOST_KEPT: usize = 500;
/// Many clients never recover from an expired session, and a chat may rest over a weekend.
const IDLE_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    longest_unused_first: Mutex<VecDeque<SessionId>>,
}

impl Sessions {
    pub fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_LIFE);
        manager.session_config.sse_retry = None;
        // rmcp would keep each reply for a minute, and look at them all several times in each call.
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Self { manager: Arc::new(manager), longest_unused_first: Mutex::default() }
    }

    /// Notes that a session is in use, which it stays for as long as the result is held.
    pub async fn hold(&self, id: &str) -> Option<SessionId> {
        let mut ids = self.longest_unused_first.lock().await;
        let place = ids.iter().rposition(|known| **known == *id)?;
        let id = ids.remove(place)?;
        ids.push_back(id.clone());
        Some(id)
    }

    /// Notes a new session, and closes the one that has rested longest if there are too many.
    pub async fn add(&self, id: &str) {
        let mut ids = self.longest_unused_first.lock().await;
        let open = self.manager.sessions.read().await;
        ids.retain(|id| open.contains_key(id));
        drop(open);
        let resting = ids.iter().position(|id| Arc::strong_count(id) == 1);
        let surplus = resting.filter(|_| ids.len() >= MOST_KEPT).and_then(|at| ids.remove(at));
        ids.push_back(id.into());
        drop(ids);
        if let Some(id) = surplus {
            self.manager.close_session(&id).await.ok();
        }
    }
}
