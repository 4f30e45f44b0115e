//! The scheduler's day.

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use serde::Deserialize;
use serde_json::json;

use super::Session;

/// It starts at the hour that the person chose.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Today {
    pub days_elapsed: i32,
    /// In seconds since 1970.
    pub next_day_at: i64,
}

impl Session<'_> {
    /// Ask before reading cards: on a new day this is what makes Anki unbury them.
    pub fn today(&self) -> Result<Today> {
        if let Some(today) = self.today.get() {
            return Ok(*today);
        }
        let ask = || self.lease.call::<Today>("SchedTimingToday", json!({}));
        let mut today = ask()?;
        if today.next_day_at > now_millis() / 1000 + 86_400 {
            self.forget_day()?;
            today = ask()?;
        }
        if self.stamp().unburied_on != Some(today.days_elapsed.into()) {
            self.catch_up()?;
        }
        Ok(*self.today.get_or_init(|| today))
    }

    /// Anki keeps its day until that ends, so after a clock is put back it would schedule from a
    /// day in the future. It works the day out anew when the rollover hour changes.
    fn forget_day(&self) -> Result<()> {
        let preferences: serde_json::Value = self.lease.call("GetPreferences", json!({}))?;
        let mut scheduling = preferences["scheduling"].clone();
        scheduling["rollover"] = json!(u8::from(scheduling["rollover"] == 0));
        self.lease.rehearse(|| {
            self.lease.call::<()>("SetPreferences", json!({"scheduling": scheduling}))?;
            self.lease.undo_unnoticed()
        })
    }
}
