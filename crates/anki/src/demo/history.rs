//! An invented past for the demo's cards. Anki's scheduler only answers in the present.

use cardwright_core::Result;
use cardwright_engine::Lease;
use serde_json::{Value, json};

const DAY: i64 = 86_400;
const DAYS: i64 = 90;
const BAD_DAYS: i64 = 30;
const LEECH_LAPSES: i64 = 8;
const LEECHES: [usize; 2] = [46, 59];
const EVERY_NTH_STAYS_NEW: usize = 7;

/// Kinds of entry in the review log.
const LEARNING: i64 = 0;
const REVIEW: i64 = 1;
const RELEARNING: i64 = 2;

/// The same past for everyone.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as i64 % limit
    }
}

struct Past {
    dice: Dice,
    today_began: i64,
    log: Vec<[i64; 8]>,
}

struct Progress {
    id: i64,
    days_ago: i64,
    interval: i64,
    ease: i64,
    answers: i64,
    lapses: i64,
}

pub fn write(lease: &Lease, weak_deck: &Value) -> Result<()> {
    let timing: Value = lease.call("SchedTimingToday", json!({}))?;
    let [today, tomorrow] =
        ["days_elapsed", "next_day_at"].map(|key| timing[key].as_i64().unwrap_or_default());
    let mut past = Past { dice: Dice(7), today_began: tomorrow - DAY, log: Vec::new() };

    let age = [json!(DAYS * DAY)];
    lease.execute("update col set crt = crt - ?", &age)?;
    lease.execute("update notes set id = id - ? * 1000", &age)?;
    lease.execute("update cards set id = id - ?1 * 1000, nid = nid - ?1 * 1000", &age)?;

    let sql = "select id, did = ? from cards order by nid, ord";
    let cards: Vec<(i64, u8)> = lease.query(sql, std::slice::from_ref(weak_deck))?;
    for (index, (id, is_weak)) in cards.into_iter().enumerate() {
        if index % EVERY_NTH_STAYS_NEW == 0 {
            continue;
        }
        let card = past.study(id, |days_ago| match (is_weak, days_ago) {
            _ if LEECHES.contains(&index) => 55,
            (1, ..BAD_DAYS) => 40,
            _ => 5,
        });
        let due = today + DAYS - card.days_ago + card.interval;
        lease.execute(
            "update cards set type = 2, queue = 2, due = ?, ivl = ?, factor = ?, reps = ?, \
             lapses = ? where id = ?",
            &[due, card.interval, card.ease, card.answers, card.lapses, id].map(Value::from),
        )?;
    }
    lease.execute(
        "insert into revlog (id, cid, ease, ivl, lastIvl, factor, time, type, usn) \
         select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, \
         value ->> 6, value ->> 7, -1 from json_each(?)",
        &[json!(serde_json::to_string(&past.log)?)],
    )?;
    let leeches: Vec<(i64,)> =
        lease.query("select distinct nid from cards where lapses >= ?", &[json!(LEECH_LAPSES)])?;
    let note_ids: Vec<i64> = leeches.into_iter().map(|(id,)| id).collect();
    lease.call("AddNoteTags", json!({"note_ids": note_ids, "tags": "leech"}))
}

impl Past {
    /// Reviews a card until yesterday. `forgetting` gives the percentage failed on a day.
    fn study(&mut self, id: i64, forgetting: impl Fn(i64) -> i64) -> Progress {
        let days_ago = DAYS - 1 - self.dice.below(60);
        let mut card = Progress { id, days_ago, interval: 0, ease: 2500, answers: 0, lapses: 0 };
        self.answer(&mut card, 3, 1, LEARNING);
        // Some cards are left waiting, so that every deck has a few due.
        let last_day = if self.dice.below(4) == 0 { 5 } else { 1 };
        while card.days_ago - card.interval >= last_day {
            card.days_ago -= card.interval;
            if self.dice.below(100) < forgetting(card.days_ago) {
                card.lapses += 1;
                card.ease = (card.ease - 200).max(1300);
                self.answer(&mut card, 1, -600, REVIEW);
                self.answer(&mut card, 3, 1, RELEARNING);
            } else {
                let grown = card.interval * card.ease / 1300 + 1;
                self.answer(&mut card, 3, grown, REVIEW);
            }
        }
        card
    }

    /// As in Anki's log, an `interval` counts days if positive and seconds if negative.
    fn answer(&mut self, card: &mut Progress, rating: i64, interval: i64, kind: i64) {
        let evening = self.today_began - card.days_ago * DAY + 14 * 3600;
        let at = evening * 1000 + self.log.len() as i64 * 1000;
        let millis = 3_000 + self.dice.below(9_000);
        self.log.push([at, card.id, rating, interval, card.interval, card.ease, millis, kind]);
        card.interval = interval;
        card.answers += 1;
    }
}
