//! Anki's release numbers.

use std::fmt::{self, Display};

/// Year, month and patch, packed as Anki does: 26.09.3 is 260903. Betas count as their release.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32);

impl Version {
    /// The first release with every call that Cardwright cannot do without.
    pub const OLDEST: Self = Self(25_02_00);
    /// The release that is installed, unless the person's Anki is newer.
    pub const TESTED: Self = Self(26_09_03);

    pub(crate) fn parse(text: &str) -> Self {
        let release = text.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or("");
        let mut parts = release.split('.').map(|part| u32::from(part.parse::<u8>().unwrap_or(0)));
        Self((0..3).fold(0, |packed, _| packed * 100 + parts.next().unwrap_or(0)))
    }
}

impl Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0 / 10_000, self.0 / 100 % 100, self.0 % 100)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_that_anki_has_used() {
        for (text, packed) in [
            ("26.09.3", 260903),
            ("25.09", 250900),
            ("26.05b1", 260500),
            ("2.1.66", 20166),
            ("", 0),
        ] {
            assert_eq!(Version::parse(text), Version(packed), "{text}");
        }
        assert_eq!(Version(260903).to_string(), "26.9.3");
    }
}
