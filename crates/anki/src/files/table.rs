//! Reads and writes CSV and TSV as spreadsheets, Anki and people save them.

use cardwright_core::text::shorten;
use cardwright_core::{Context, Error, Result};
use csv::{QuoteStyle, ReaderBuilder, StringRecord, WriterBuilder};
use regex::Regex;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::directives::Directives;

pub const LARGEST_BYTES: usize = 100_000_000;
const MOST_ROWS: usize = 200_000;
const MOST_COLUMNS: usize = 500;
const MOST_CELLS: usize = 10_000_000;
const ROWS_SAMPLED: usize = 200;
const BYTES_SAMPLED: usize = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Separator {
    #[serde(alias = "\t")]
    Tab,
    #[serde(alias = ",")]
    Comma,
    #[serde(alias = ";")]
    Semicolon,
    #[serde(alias = "|")]
    Pipe,
    /// These two are Anki's too, but are never guessed.
    #[serde(alias = ":")]
    Colon,
    #[serde(alias = " ")]
    Space,
}

impl Separator {
    fn byte(self) -> u8 {
        b"\t,;|: "[self as usize]
    }

    fn named(name: &str) -> Result<Self> {
        serde_json::from_value(name.to_lowercase().into()).map_err(|_| {
            Error::invalid(format!(
                "The file names '{}' as its separator. Pass separator: tab, comma, semicolon, \
                 pipe, colon or space.",
                shorten(name, 20)
            ))
        })
    }
}

#[derive(Debug)]
pub struct Table {
    pub directives: Directives,
    /// The headers in `#columns:`.
    pub declared_columns: Option<Vec<String>>,
    /// The lines among the rows that Anki takes for comments.
    pub comments: Vec<usize>,
    /// Those that hold anything, without empty cells at their ends.
    pub rows: Vec<Row>,
}

#[derive(Debug)]
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
    starts_with_hash: bool,
}

/// Whether a file that starts with these bytes was written for Anki's importer.
pub fn is_ankis(start: &[u8]) -> bool {
    Directives::split_off(&with_newlines(&encoding_rs::UTF_8.decode(start).0)).0.are_ankis
}

fn with_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn read(bytes: &[u8], separator: Option<Separator>) -> Result<Table> {
    if bytes.len() > LARGEST_BYTES {
        return Err(Error::invalid("The file is over 100 MB. Split it."));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(Error::invalid("The file is not UTF-8 text. Save it again as 'CSV UTF-8'."));
    }
    if let Some((before, _)) = text.split_once('\0') {
        return Err(Error::invalid(format!(
            "Line {} holds a NUL character, so the file is not plain text. Save it again as 'CSV UTF-8'.",
            before.matches('\n').count() + 1
        )));
    }
    let text = with_newlines(&text);
    // A table that was copied from a chat keeps its code fence.
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.split_once('\n')?.1.trim_end().strip_suffix("```"));
    let (text, fence_lines) = fenced.map_or((text.as_str(), 0), |inside| (inside, 1));
    let (mut directives, body) = Directives::split_off(text);
    let first_line = 1 + fence_lines + text[..text.len() - body.len()].matches('\n').count();
    let is_declared = directives.get("separator").is_some();
    let separator = match (separator, directives.get("separator")) {
        (Some(given), _) => given,
        (None, Some(name)) => Separator::named(name)?,
        (None, None) => guess_separator(body)?,
    };
    // Counted before any is read, since even an empty cell takes memory.
    let separators = memchr::memchr_iter(separator.byte(), body.as_bytes()).count();
    if separators > MOST_CELLS {
        return Err(too_large());
    }
    if separators == 0 && directives.number_a_column() && !body.trim().is_empty() {
        return Err(Error::invalid(format!(
            "The file's first lines speak of several columns, but no row holds a {}. Pass separator.",
            format!("{separator:?}").to_lowercase()
        )));
    }
    directives.trim_cells(separator.byte().into());
    let body = tighten_quotes(body, separator);
    let is_quoted = match stray_quote(&body, separator) {
        None => true,
        // Programs that write tabs mostly quote nothing, so their quotes are text.
        Some(_) if separator == Separator::Tab && !is_declared => false,
        Some(at) => {
            return Err(Error::invalid(format!(
                "Line {}: a cell starts with a quote that does not close at the cell's end. Put \
                 the whole cell in quotes and double those inside it.",
                first_line + body[..at].matches('\n').count()
            )));
        }
    };
    let declared_columns = (directives.get("columns"))
        .and_then(|line| rows(line, separator, true, 1).next())
        .map(|row| row.cells);
    let mut table = Table { directives, declared_columns, comments: Vec::new(), rows: Vec::new() };
    for row in rows(&body, separator, is_quoted, first_line) {
        if table.directives.are_ankis && row.starts_with_hash {
            table.comments.push(row.line);
        } else {
            table.rows.push(row);
        }
        // One row may be the header.
        if table.rows.len() + table.comments.len() > MOST_ROWS + 1 {
            return Err(too_large());
        }
    }
    let widths = table.rows.iter().map(|row| &row.cells).chain(&table.declared_columns);
    if widths.map(Vec::len).any(|width| width > MOST_COLUMNS) {
        return Err(too_large());
    }
    // Every note gets these, so they count as often as there are rows.
    let tags = table.directives.get("tags").unwrap_or_default();
    if tags.len().saturating_mul(table.rows.len()) > LARGEST_BYTES {
        return Err(Error::invalid("The #tags: line would add over 100 MB. Shorten it."));
    }
    Ok(table)
}

fn too_large() -> Error {
    Error::invalid(
        "A file can have at most 200,000 rows, 500 columns and 10,000,000 cells. Split it.",
    )
}

/// A row that is too wide comes with one cell too many, however many it has.
fn rows(
    body: &str,
    separator: Separator,
    is_quoted: bool,
    first_line: usize,
) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator.byte()).quoting(is_quoted);
    let (mut reader, mut record) = (builder.from_reader(body.as_bytes()), StringRecord::new());
    let row = move |record: &StringRecord| {
        let cells = || record.iter().map(|cell| unguarded(cell.trim()));
        let width = record.len() - cells().rev().position(|cell| !cell.is_empty())?;
        let cells: Vec<_> = cells().take(width.min(MOST_COLUMNS + 1)).map(str::to_owned).collect();
        // A Markdown table has a rule under its header.
        let is_rule = |cell: &String| cell.chars().all(|c| matches!(c, '-' | ':'));
        if separator == Separator::Pipe && width <= MOST_COLUMNS && cells.iter().all(is_rule) {
            return None;
        }
        // The reader's position is before any empty lines that it skipped.
        let position = record.position()?;
        let from_there = body.get(position.byte() as usize..)?;
        let source = from_there.trim_start_matches('\n');
        let line = first_line + position.line() as usize + (from_there.len() - source.len()) - 1;
        Some(Row { line, cells, starts_with_hash: source.starts_with('#') })
    };
    std::iter::from_fn(move || reader.read_record(&mut record).ok()?.then(|| row(&record)))
        .flatten()
}

/// The separator that splits the most rows, and of those the most evenly.
fn guess_separator(body: &str) -> Result<Separator> {
    let lines_end = memchr::memchr_iter(b'\n', body.as_bytes()).nth(10 * ROWS_SAMPLED);
    let most = lines_end.unwrap_or(body.len()).min(BYTES_SAMPLED);
    let sample = (0..=most).rev().find_map(|end| body.get(..end)).unwrap_or_default();
    let merit = |separator: Separator| {
        let mut widths = FxHashMap::<usize, usize>::default();
        for row in rows(&tighten_quotes(sample, separator), separator, true, 1).take(ROWS_SAMPLED) {
            *widths.entry(row.cells.len()).or_default() += usize::from(row.cells.len() > 1);
        }
        let split: usize = widths.values().sum();
        // Prose holds commas and semicolons, but hardly ever a tab.
        let weight = if separator == Separator::Tab { 2 } else { 1 };
        (weight * split, stray_quote(sample, separator).is_none(), widths.into_values().max())
    };
    let mut ranked = [Separator::Comma, Separator::Tab, Separator::Semicolon, Separator::Pipe]
        .map(|s| (merit(s), s));
    ranked.sort_by_key(|&(merit, _)| std::cmp::Reverse(merit));
    let [(best, separator), (second, rival), ..] = ranked;
    if best.0 > 0 && best == second {
        let names = format!("{separator:?} or by {rival:?}").to_lowercase();
        return Err(Error::invalid(format!("The rows could be split by {names}. Pass separator.")));
    }
    Ok(separator)
}

/// A quoted cell, or one that is not, each with what ends it.
fn cell_pattern(separator: Separator, quoted: &str, bare: &str) -> Regex {
    let pattern = format!(r"(?:{quoted}|{bare})(?<end>[END]|\z)");
    Regex::new(&pattern.replace("END", &format!(r"\x{:02x}\n", separator.byte())))
        .expect("a valid pattern")
}

/// People type a space after the comma, which would make the quotes that follow it text.
fn tighten_quotes(body: &str, separator: Separator) -> std::borrow::Cow<'_, str> {
    let is_loose = body.contains(&format!("{} \"", char::from(separator.byte())));
    if !is_loose || separator == Separator::Space {
        return body.into();
    }
    cell_pattern(separator, r#" *(?<quoted>"(?:[^"]|"")*") *"#, "(?<bare>[^END]*)")
        .replace_all(body, "$quoted$bare$end")
}

/// Where a cell opens a quote wrongly. The reader would drop it, or swallow the rows after it.
fn stray_quote(body: &str, separator: Separator) -> Option<usize> {
    if !body.contains('"') {
        return None;
    }
    let padding = if separator == Separator::Space { "" } else { " *" };
    let cell = cell_pattern(separator, &format!(r#""(?:[^"]|"")*"{padding}"#), "[^END]*");
    let is_whole = |text: &str| {
        let inside = text.trim_end_matches([char::from(separator.byte()), '\n']).trim_end()[1..]
            .strip_suffix('"');
        inside.is_some_and(|inside| !inside.replace("\"\"", "").contains('"'))
    };
    let stray = cell
        .find_iter(body)
        .find(|cell| cell.as_str().starts_with('"') && !is_whole(cell.as_str()));
    stray.map(|cell| cell.start())
}

/// UTF-8 with the mark that Excel needs, in which no cell can be taken for a formula.
pub fn write(rows: impl IntoIterator<Item = Vec<String>>, separator: Separator) -> Result<Vec<u8>> {
    let mut builder = WriterBuilder::new();
    builder.delimiter(separator.byte()).quote_style(QuoteStyle::Always);
    let mut writer = builder.from_writer("\u{feff}".as_bytes().to_vec());
    for row in rows {
        writer.write_record(row.into_iter().map(guarded)).could_not("write the table")?;
    }
    writer.into_inner().could_not("write the table")
}

fn is_formula(cell: &str) -> bool {
    let start = cell.trim_start_matches('\'');
    start.starts_with(['\t', '\r'])
        || start.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// No quotation opens with a space, so one marks a guard that would be taken for a quotation.
fn guarded(cell: String) -> String {
    match (is_formula(&cell), is_quotation(&cell)) {
        (false, _) => cell,
        (true, false) => format!("'{cell}"),
        (true, true) => format!("' {cell}"),
    }
}

fn unguarded(cell: &str) -> &str {
    let bare = || cell.strip_prefix('\'').filter(|rest| !is_quotation(rest));
    cell.strip_prefix("' ").or_else(bare).filter(|rest| is_formula(rest)).unwrap_or(cell)
}

/// `'-ing' forms` starts with a quotation, not with a guard.
fn is_quotation(after_quote: &str) -> bool {
    after_quote.trim_start_matches('\'').matches('\'').count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cells(text: &str) -> Vec<Vec<String>> {
        read(text.as_bytes(), None).unwrap().rows.into_iter().map(|row| row.cells).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        for text in [
            "q,a\nx|y,\"1, 2\"\n",
            "\u{feff}q;a\r\n\r\n;\r\nx|y;1, 2;;",
            "q\ta\rx|y\t1, 2",
            "```tsv\nq\ta\nx|y\t1, 2\n```\n",
            "q | a\n--- | :-:\n\"x|y\" | 1, 2",
            "# mine\n#match scope:notetype\n#separator:colon\nq:a\n# b: c\nx|y:1, 2",
            "#separator:Space\nq a\n\"x|y\" \"1, 2\"",
            "#separator:Semicolon;;\n#html:true;;\nq;a\nx|y;1, 2",
            "sep=;\nq;a\nx|y;1, 2",
            "#separator:Comma\n#html:true\nq, a\nx|y , \"1, 2\" \n",
        ] {
            assert_eq!(cells(text), [["q", "a"], ["x|y", "1, 2"]], "{text}");
        }
        assert_eq!(cells("\"Hi\" I said\t5\" disk"), [["\"Hi\" I said", "5\" disk"]]);
    }

    #[test]
    fn doubtful_files_are_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b"a,b\n\nc,\"d\ne,f\n"[..], "Line 3"),
            (b"a,b;c\nd,e;f", "comma or by semicolon"),
            (b"caf\xe9,b", "UTF-8"),
            (b"#separator:tab\n#tags column:3\na,b,c", "no row holds a tab"),
            (b"#separator:dash\na-b", "'dash'"),
        ] {
            assert!(read(bytes, None).unwrap_err().message.contains(cause), "{cause}");
        }
    }

    #[test]
    fn only_a_file_that_starts_with_ankis_lines_is_ankis() {
        assert!(is_ankis(b"#html:true\ra\tb") && !is_ankis(b"# Notes\npassword\n#html:true\n"));
    }

    #[test]
    fn rows_know_their_lines() {
        let rows = read(b"#html:true\na,\"b\nc\"\n\n\nd,e", None).unwrap().rows;
        assert_eq!([rows[0].line, rows[1].line], [2, 6]);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn what_is_written_is_no_formula_and_reads_back(row in prop::collection::vec("[-=@a\"'][-=a,;\"' \né]{0,6}[a\"']", 2..4)) {
            let written = write([row.clone()], Separator::Comma).unwrap();
            let mut reader = ReaderBuilder::new().has_headers(false).from_reader(&written[..]);
            let record = reader.records().next().unwrap().unwrap();
            prop_assert!(!record.iter().any(|cell| cell.starts_with(['=', '-', '@'])));
            prop_assert_eq!(&read(&written, Some(Separator::Comma)).unwrap().rows[0].cells, &row);
            let _ = read(row.concat().as_bytes(), None);
        }
    }
}
