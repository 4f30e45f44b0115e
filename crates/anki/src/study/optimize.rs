//! Fitting FSRS to a preset's reviews, with Anki's optimiser.

use cardwright_core::names::counted;
use cardwright_core::{Error, Result};
use cardwright_server::Call;
use chrono::NaiveDate;
use serde::Deserialize;
use serde_json::{Value, json};

use super::long_work::{card_search, check_not_cancelled};
use crate::collection::Session;
use crate::collection::plan::Plan;
use crate::collection::presets::{Preset, Presets};
use crate::collection::search::exact_term;

#[derive(Deserialize)]
struct Fitted {
    params: Vec<f64>,
    fsrs_items: usize,
}

/// Better parameters than the preset has, if there are any.
pub fn better_parameters(
    session: &Session,
    call: &Call,
    presets: &Presets,
    preset: &Preset,
    plan: &mut Plan,
) -> Result<Option<Vec<f64>>> {
    if !presets.fsrs {
        return Err(Error::invalid(
            "This collection uses SM-2, which has nothing to optimise. The person can turn FSRS \
             on in Anki's deck options; that affects every deck.",
        ));
    }
    let settings = &preset.settings;
    let search = match settings.param_search.trim() {
        "" => format!("{} -is:suspended", exact_term("preset", &preset.name)),
        own => own.to_owned(),
    };
    let since = settings.ignore_revlogs_before_date.parse::<NaiveDate>().unwrap_or_default();
    let mut request = json!({
        "search": card_search(&session.search_cards(&search)?),
        "current_params": settings.fsrs_parameters(),
        "ignore_revlogs_before_ms": since.and_time(Default::default()).and_utc().timestamp_millis(),
    });
    if session.lease.has_field("ComputeFsrsParamsRequest", "num_of_relearning_steps") {
        request["num_of_relearning_steps"] = json!(steps_within_a_day(&settings.relearn_steps));
    }

    check_not_cancelled(call)?;
    call.progress(0.0, None, "Reading the review history");
    let fitted = session.lease.call_watched::<Fitted>("ComputeFsrsParams", request, |progress| {
        let figure = |name| progress.get("compute_params")?.get(name).and_then(Value::as_f64);
        if let Some((done, total)) = figure("current").zip(figure("total")) {
            call.progress(done, Some(total), "Optimising FSRS");
        }
        !call.is_cancelled()
    });
    check_not_cancelled(call)?;
    let Fitted { params, fsrs_items } = fitted?;
    let is_better = !params.is_empty() && params != settings.fsrs_parameters();
    plan.notice(match (fsrs_items, is_better) {
        (0, _) => "There are no reviews yet that FSRS can learn from.".to_owned(),
        (_, false) => "The FSRS parameters already fit the reviews as well as any.".to_owned(),
        (reviews, true) => format!(
            "FSRS was fitted to {}. Due dates stay; each card adapts at its next review.",
            counted(reviews, "review")
        ),
    });
    Ok(is_better.then_some(params))
}

fn steps_within_a_day(minutes: &[f64]) -> usize {
    let elapsed = minutes.iter().scan(0.0, |sum, step| {
        *sum += step;
        Some(*sum)
    });
    elapsed.take_while(|&sum| sum < 1440.0).count()
}
