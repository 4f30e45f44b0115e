//! Which files may enter a collection.

pub use cardwright_core::media::Kind;
use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::{Error, Result, media};

use crate::content::scripts::active_part;

pub fn identify(bytes: &[u8]) -> Result<Kind> {
    let kind = media::identify(bytes)?;
    if kind.mime == "image/svg+xml" {
        refuse_script(&String::from_utf8_lossy(bytes))?;
    }
    Ok(kind)
}

fn refuse_script(svg: &str) -> Result<()> {
    let active = pieces(svg).find_map(|piece| match piece {
        Piece::Tag(tag) | Piece::Embedded { tag, .. } => active_part(&tag),
        _ => None,
    });
    // XML has namespaces and CDATA, in which HTML's rules would miss one.
    let script =
        ["<script", ":script"].iter().any(|mark| svg.contains(mark)).then(|| "a script".to_owned());
    active.or(script).map_or(Ok(()), |what| {
        Err(Error::invalid(format!(
            "This SVG holds {what}, which could run inside Anki. Remove it."
        )))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_svg_that_could_run_is_refused() {
        for (text, cause) in [
            ("<svg onload='a()'></svg>", "event handler"),
            ("<svg><h:script>a()</h:script></svg>", "a script"),
        ] {
            assert!(identify(text.as_bytes()).unwrap_err().message.contains(cause), "{text}");
        }
    }
}
