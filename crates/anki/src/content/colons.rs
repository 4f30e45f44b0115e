//! Tells a `::` that belongs to a deletion's answer from one that starts its hint.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::Regex;

use super::cloze::Deletion;

const LONGEST_ADDRESS: usize = 45;

/// Whether the `::` between these parts of a deletion is notation beyond reasonable doubt.
pub(super) fn are_notation(before: &str, after: &str) -> bool {
    is_code_path(before, after)
        || is_generic(before, after)
        || is_slice(before, after)
        || is_address(before, after)
}

/// `std::vector`, `Vec::new()`
fn is_code_path(before: &str, after: &str) -> bool {
    const ROOTS: [&str; 7] = ["std", "boost", "crate", "Self", "tokio", "serde", "ranges"];
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (earlier, later) = (before.trim_end_matches(is_name), after.trim_start_matches(is_name));
    let (left, right) = (&before[earlier.len()..], &after[..after.len() - later.len()]);
    let continues_root = earlier
        .strip_suffix("::")
        .is_some_and(|path| ROOTS.iter().any(|root| path.ends_with(root)));
    // In `std::vector::container` the last part is as likely a hint, so it takes a known module.
    let is_module =
        ["collections", "io", "fs", "fmt", "sync", "chrono", "mem", "thread"].contains(&left);
    !left.is_empty()
        && !right.is_empty()
        && (ROOTS.contains(&left)
            || (continues_root && is_module)
            || later.starts_with("()")
            || later.starts_with("&lt;"))
}

/// Both in `Vec::<u8>::new()`, but not the hints in `sodium::<ion>` and `Hb::<normal`.
fn is_generic(before: &str, after: &str) -> bool {
    static TYPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(<_|&lt;_|&lt;[A-Za-z][ -z]{0,80}(_(>|&gt;)|(>|&gt;)(\(\)|::)))")
            .expect("a valid pattern")
    });
    let is_name = |c: char| c.is_ascii_alphabetic() || c == '_';
    let closes = before.ends_with('>') || before.ends_with("&gt;");
    (before.ends_with(is_name) && TYPES.is_match(after))
        || (closes
            && after.starts_with(is_name)
            && after.trim_start_matches(is_name).starts_with("()"))
}

/// `a[::-1]`
fn is_slice(before: &str, after: &str) -> bool {
    let is_index = |c: char| c.is_ascii_alphanumeric() || "_-+, ".contains(c);
    before.trim_end_matches(is_index).ends_with('[')
        && after.trim_start_matches(is_index).starts_with(']')
}

/// `fe80::1`, `2001:db8::/32` and `::1`, but not `1945::1`, `10:30::a` or `face::cafe`, which
/// would be IPv6 addresses too.
fn is_address(before: &str, after: &str) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b":.".contains(byte);
    let start =
        before.len() - before.bytes().rev().take(LONGEST_ADDRESS).take_while(is_part).count();
    let end = after.bytes().take(LONGEST_ADDRESS).take_while(is_part).count();
    let left = &before[start..];
    let right = after[..end].split("::").next().unwrap_or_default().trim_end_matches('.');
    let Ok(address) = format!("{left}::{right}").parse::<Ipv6Addr>() else { return false };
    let has_prefix_length = after[end..].starts_with('/') && right.len() == end;
    match address.segments() {
        _ if left.is_empty() => {
            let stands_alone = before.is_empty() || before.ends_with([' ', '[', '(']);
            let is_known = address.is_loopback() || address.to_ipv4_mapped().is_some();
            stands_alone && (is_known || has_prefix_length || (before.is_empty() && end == 0))
        }
        [0xfc00..=0xfdff | 0xfe80 | 0xfec0 | 0xff00..=0xff3f, ..] | [0x64, 0xff9b, ..] => true,
        [0x2000..=0x3fff, ..] => has_prefix_length || left.contains(':'),
        _ => false,
    }
}

/// Whether a hint may be the second half of a name such as `HashMap::new`.
pub(super) fn is_doubtful_hint(deletion: &Deletion) -> bool {
    static CODE_LIKE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[a-z][A-Z]|_|::|^(new|from|default)$|^&lt;.*(>|&gt;)$|\(.*\)$")
            .expect("a valid pattern")
    });
    deletion.hint.is_some_and(|hint| {
        let parts = [deletion.answer, hint];
        parts.iter().all(|part| !part.contains(' '))
            && parts.iter().any(|part| CODE_LIKE.is_match(part))
    })
}
