//! Which fields a template shows on which side.

use super::sides;
use crate::api::{Field, Template};

/// The fields that each side shows for the first time. A back often repeats its front.
pub fn by_side(template: &Template) -> Vec<Vec<&Field>> {
    let mut unseen: Vec<&Field> = template.fields.iter().collect();
    let mut take = |slot: &str| {
        let position = unseen.iter().position(|field| field.name.trim() == slot)?;
        Some(unseen.remove(position))
    };
    let sides = sides::split(&template.content).into_iter();
    sides.map(|side| slots(side).filter_map(&mut take).collect()).collect()
}

/// Section marks such as `<< #Hint >>` come along, and match no field.
fn slots(side: &str) -> impl Iterator<Item = &str> {
    side.split("<<").skip(1).filter_map(|rest| Some(rest.split_once(">>")?.0.trim()))
}
