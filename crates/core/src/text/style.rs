//! Which elements a style sheet hides. Only rules for one class or one id are followed: the
//! others depend on the device or on scripts.

use rustc_hash::FxHashMap;

use super::html::Tag;

#[derive(Default)]
pub struct Style {
    classes: FxHashMap<String, bool>,
    ids: FxHashMap<String, bool>,
}

impl Style {
    pub fn add(&mut self, css: &str) {
        let css = without_comments(css);
        let mut depth = 0usize;
        for block in css.split('}') {
            depth += block.matches('{').count();
            // Deeper blocks are inside `@media` and the like.
            if depth == 1
                && let Some((selectors, declarations)) = block.split_once('{')
                && let Some(hidden) = hides(declarations)
            {
                let selectors = selectors.rsplit(';').next().unwrap_or_default();
                selectors.split(',').for_each(|selector| self.set(selector.trim(), hidden));
            }
            depth = depth.saturating_sub(1);
        }
    }

    fn set(&mut self, selector: &str, hidden: bool) {
        if let Some(class) = selector.strip_prefix('.') {
            self.classes.insert(class.to_owned(), hidden);
        } else if let Some(id) = selector.strip_prefix('#') {
            self.ids.insert(id.to_owned(), hidden);
        }
    }

    pub fn hides(&self, tag: &Tag) -> bool {
        let (mut inline, mut by_id, mut by_class, mut by_default) = (None, None, None, false);
        for (name, value) in tag.attributes() {
            if name.eq_ignore_ascii_case("style") {
                inline = hides(value);
            } else if name.eq_ignore_ascii_case("id") {
                by_id = self.ids.get(value).copied();
            } else if name.eq_ignore_ascii_case("class") {
                let rules = value.split_ascii_whitespace().filter_map(|c| self.classes.get(c));
                by_class = rules.copied().max();
            } else if name.eq_ignore_ascii_case("hidden") {
                by_default = true;
            }
        }
        inline.or(by_id).or(by_class).unwrap_or(by_default)
    }
}

/// Whether declarations hide their element, if they say either way.
fn hides(declarations: &str) -> Option<bool> {
    let value_of = |wanted: &str| {
        let mut pairs = declarations.rsplit(';').filter_map(|pair| pair.split_once(':'));
        let (_, value) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
        value.split('!').next().map(str::trim)
    };
    if value_of("visibility").is_some_and(|value| value.eq_ignore_ascii_case("hidden")) {
        return Some(true);
    }
    value_of("display").map(|value| value.eq_ignore_ascii_case("none"))
}

fn without_comments(mut css: &str) -> String {
    let mut kept = String::with_capacity(css.len());
    while let Some((before, comment)) = css.split_once("/*") {
        kept.push_str(before);
        css = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    kept + css
}
