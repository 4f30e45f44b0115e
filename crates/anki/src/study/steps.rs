//! Learning steps as people write them, "1m 10m 1d", and as Anki stores them, in minutes.

use cardwright_core::{Error, Result};

const NONE: &str = "none";
const MOST_STEPS: usize = 30;
const LONGEST_MINUTES: f64 = 365.0 * 1440.0;
const UNITS: [(&str, f64); 4] = [("d", 1440.0), ("h", 60.0), ("m", 1.0), ("s", 1.0 / 60.0)];

pub fn parse(text: &str) -> Result<Vec<f64>> {
    let text = text.trim().to_lowercase();
    if text == NONE {
        return Ok(Vec::new());
    }
    // A comma between digits could be a decimal one, so it separates only before a space.
    let words = text.split_whitespace().map(|word| word.trim_end_matches(','));
    let steps: Option<Vec<f64>> = words.map(minutes).collect();
    steps.filter(|steps| (1..=MOST_STEPS).contains(&steps.len())).ok_or_else(|| {
        Error::invalid(format!(
            "Write steps like \"1m 10m 1d\", or \"{NONE}\": at most {MOST_STEPS}, each from 1s to 365d."
        ))
    })
}

fn minutes(word: &str) -> Option<f64> {
    let with_unit = UNITS.iter().find_map(|(unit, size)| Some((word.strip_suffix(unit)?, *size)));
    let (amount, size) = with_unit.unwrap_or((word, 1.0));
    let minutes = amount.parse::<f64>().ok()? * size;
    (1.0 / 60.0..=LONGEST_MINUTES).contains(&minutes).then_some(minutes)
}

pub fn show(steps: &[f64]) -> String {
    let shown = steps.iter().map(|minutes| {
        let seconds = (minutes * 60.0).round();
        let sizes = UNITS.map(|(unit, size)| (unit, (size * 60.0).round()));
        let (unit, size) =
            sizes.into_iter().find(|(_, size)| seconds % size == 0.0).unwrap_or(("s", 1.0));
        format!("{}{unit}", seconds / size)
    });
    if steps.is_empty() { NONE.to_owned() } else { shown.collect::<Vec<_>>().join(" ") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn steps_are_read_as_people_write_them() {
        assert_eq!(parse(" 30s, 10  1.5H 2d").unwrap(), [0.5, 10.0, 90.0, 2880.0]);
        assert!(parse("None").unwrap().is_empty());
        for wrong in ["0m", "-1", "nan", "inf", "1,5m", "10 minutes", "999d"] {
            assert!(parse(wrong).is_err(), "{wrong}");
        }
    }

    proptest! {
        #[test]
        fn what_is_shown_reads_back(seconds in prop::collection::vec(1..200_000_u32, 0..5)) {
            let shown = show(&Vec::from_iter(seconds.iter().map(|&it| f64::from(it) / 60.0)));
            let read: Vec<u32> = parse(&shown).unwrap().iter().map(|it| (it * 60.0).round() as u32).collect();
            prop_assert_eq!(read, seconds);
        }
    }
}
