//! Choosing which groups of tools to serve.

use cardwright_core::{Result, names};

use crate::tool::CORE;

const ALL: &str = "all";
/// The core, and then each further toolset that still fits.
const COMPACT: &str = "compact";
/// The most tools that Cursor shows a model.
const COMPACT_TOOLS: usize = 40;

/// The toolsets to serve, given the toolset of every tool. No wish means all of them.
pub(crate) fn choose(of_tools: &[&'static str], wanted: &[String]) -> Result<Vec<&'static str>> {
    let mut known = vec![CORE];
    for toolset in of_tools {
        if !known.contains(toolset) {
            known.push(toolset);
        }
    }
    let wanted: Vec<String> =
        wanted.iter().map(|name| names::fold(name)).filter(|name| !name.is_empty()).collect();
    let valid = || known.iter().copied().chain([COMPACT, ALL]);
    if let Some(unknown) = wanted.iter().find(|name| !valid().any(|valid| valid == *name)) {
        return Err(names::not_found("Toolset", unknown, valid()));
    }
    let wants = |toolset: &str| wanted.iter().any(|name| name == toolset);
    if wanted.is_empty() || wants(ALL) {
        return Ok(known);
    }
    let (mut chosen, others): (Vec<_>, Vec<_>) =
        known.iter().partition(|toolset| **toolset == CORE || wants(toolset));
    if wants(COMPACT) {
        for toolset in others {
            let served = of_tools.iter().filter(|it| **it == toolset || chosen.contains(*it));
            if served.count() <= COMPACT_TOOLS {
                chosen.push(toolset);
            }
        }
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(wanted: &[&str]) -> Result<Vec<&'static str>> {
        let tools = [vec![CORE; 25], vec!["study"; 10], vec!["files"; 6], vec!["window"; 2]];
        choose(&tools.concat(), &wanted.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn the_core_is_always_served() {
        assert_eq!(chosen(&[" Files"]).unwrap(), [CORE, "files"]);
        assert_eq!(chosen(&[""]).unwrap(), [CORE, "study", "files", "window"]);
    }

    #[test]
    fn compact_fills_the_room_that_named_toolsets_leave() {
        assert_eq!(chosen(&["compact"]).unwrap(), [CORE, "study", "window"]);
        assert_eq!(chosen(&["compact", "files"]).unwrap(), [CORE, "files", "window"]);
    }

    #[test]
    fn an_unknown_toolset_lists_the_real_ones() {
        assert!(chosen(&["stud"]).unwrap_err().message.contains("'study'"));
    }
}
