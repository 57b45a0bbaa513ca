//! Reading YAML and JSON text into values, with the meaning that kubectl gives it.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use granit_parser::{Event, Marker, Options, Parser, ScalarStyle, StrInput, Tag};
use rayon::prelude::*;
use serde_json::{Map, Value};

use super::scalar;

/// Levels of nesting. The deepest CRDs in use have about 40.
const MAX_DEPTH: usize = 100;
/// Aliases may add this many times a document's size, and its share of the allowance, up to the ceiling.
const ALIAS_GROWTH: usize = 100;
const ALIAS_ALLOWANCE: usize = 1 << 20;
const ALIAS_CEILING: usize = 32 << 20;
/// What one value counts towards that limit, apart from its text.
const VALUE_WEIGHT: usize = 32;
/// Below this size, starting threads costs more than they save.
const PARALLEL_BYTES: usize = 1 << 16;

/// One non-empty document of a stream.
#[derive(Debug)]
pub struct Document {
    pub value: Value,
    pub line: usize,
    /// The line of each of its top-level `items`, where the parser gives them.
    pub item_lines: Vec<usize>,
}

/// A fault in one document. Lines and columns count from 1.
#[derive(Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub problem: String,
    /// The lines of the document that holds the fault.
    pub document: std::ops::Range<usize>,
}

/// Every document of the text. A fault spoils only its own document, unless the text is JSON.
pub fn read_documents(text: &str) -> Vec<Result<Document, SyntaxError>> {
    let mut json_fault = None;
    if text.trim_start().starts_with('{') {
        match read_json(text) {
            Ok(documents) => return documents.into_iter().map(Ok).collect(),
            Err(fault) => json_fault = Some(fault),
        }
    }
    let pieces = split(text);
    let read = |&(line, piece): &(usize, &str)| read_yaml(piece, line, ALIAS_ALLOWANCE / pieces.len()).transpose();
    let documents: Vec<_> = if text.len() < PARALLEL_BYTES {
        pieces.iter().filter_map(read).collect()
    } else {
        pieces.par_iter().filter_map(read).collect()
    };
    // Text that opens with a brace may be YAML in flow style. Where it is neither, it was meant as JSON.
    match json_fault {
        Some(fault) if pieces.len() == 1 && documents.iter().any(Result::is_err) => vec![Err(fault)],
        _ => documents,
    }
}

fn read_json(text: &str) -> Result<Vec<Document>, SyntaxError> {
    let fault = |line, column, problem| SyntaxError { line, column, problem, document: 1..usize::MAX };
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut documents = Vec::new();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += count_lines(&text[counted..start]);
        counted = start;
        match values.next() {
            None => return Ok(documents),
            Some(Ok(mut value)) => {
                settle_json(&mut value, 0).map_err(|problem| fault(line, 1, problem))?;
                documents.push(Document { value, line, item_lines: Vec::new() });
            }
            Some(Err(error)) if error.to_string().starts_with("recursion limit") => {
                return Err(fault(error.line(), error.column(), too_deep()));
            }
            Some(Err(error)) => {
                let message = error.to_string();
                let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
                return Err(fault(error.line(), error.column(), problem.into()));
            }
        }
    }
}

/// Holds JSON to the depth limit, and reads `1.0` as `1`, as the YAML reader does.
fn settle_json(value: &mut Value, depth: usize) -> Result<(), String> {
    match value {
        _ if depth > MAX_DEPTH => Err(too_deep()),
        Value::Array(items) => items.iter_mut().try_for_each(|item| settle_json(item, depth + 1)),
        Value::Object(map) => map.values_mut().try_for_each(|item| settle_json(item, depth + 1)),
        Value::Number(number) if !number.is_i64() => {
            *value = scalar::number(number.as_f64().unwrap_or_default());
            Ok(())
        }
        _ => Ok(()),
    }
}

fn too_deep() -> String {
    format!("nesting goes deeper than the limit of {MAX_DEPTH} levels")
}

fn count_lines(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

/// Cuts the stream at its `---` lines, as kubectl does before it parses. Gives each piece its first line.
fn split(text: &str) -> Vec<(usize, &str)> {
    let mut pieces = Vec::new();
    let (mut start, mut line) = (0, 1);
    for (newline, _) in text.match_indices("\n---") {
        let marker = newline + 1;
        let piece = &text[start..marker];
        let only_directives = || piece.lines().all(|line| line.starts_with(['%', '#']) || line.trim().is_empty());
        if text[marker + 3..].chars().next().is_none_or(char::is_whitespace) && !only_directives() {
            pieces.push((line, piece));
            (start, line) = (marker, line + count_lines(piece));
        }
    }
    pieces.push((line, &text[start..]));
    pieces
}

fn read_yaml(text: &str, first_line: usize, allowance: usize) -> Result<Option<Document>, SyntaxError> {
    // Files that were joined with `cat` keep their byte order marks.
    let unmarked = text.contains("\n\u{feff}").then(|| text.replacen("\n\u{feff}", "\n", 1));
    let text = unmarked.as_deref().unwrap_or(text);
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut reader = Reader {
        parser: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        weight: 0,
        copies_left: (allowance + text.len() * ALIAS_GROWTH).min(ALIAS_CEILING),
        deepest: 0,
        item_lines: Vec::new(),
        in_items: false,
    };
    match reader.document() {
        Ok(None | Some((Value::Null, _))) => Ok(None),
        Ok(Some((value, line))) => {
            let item_lines = reader.item_lines.iter().map(|line| line + first_line - 1).collect();
            Ok(Some(Document { value, line: line + first_line - 1, item_lines }))
        }
        Err((at, problem)) => Err(SyntaxError {
            line: at.line() + first_line - 1,
            column: at.col() + 1,
            problem,
            document: first_line..first_line + count_lines(text) + 1,
        }),
    }
}

type Fault = (Marker, String);

struct Anchored {
    value: Value,
    weight: usize,
    height: usize,
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    /// The size of everything built so far.
    weight: usize,
    copies_left: usize,
    deepest: usize,
    item_lines: Vec<usize>,
    in_items: bool,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Marker), Fault> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start)),
            Some(Err(error)) if error.info().contains("recursion limit") => Err((*error.marker(), too_deep())),
            Some(Err(error)) => Err((*error.marker(), error.info())),
            None => Err((Marker::new(0, 1, 0), "the text ends too early".into())),
        }
    }

    fn document(&mut self) -> Result<Option<(Value, usize)>, Fault> {
        let mut found = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(found),
                (event, _) if !event.is_node() => {}
                (_, at) if found.is_some() => {
                    return Err((at, "a second document starts here; put --- before it".into()));
                }
                (event, at) => found = Some((self.value(event, at, 0)?, at.line())),
            }
        }
    }

    fn value(&mut self, event: Event<'a>, at: Marker, depth: usize) -> Result<Value, Fault> {
        if depth > MAX_DEPTH {
            return Err((at, too_deep()));
        }
        let anchor = event.anchor_id();
        let (weight_before, deepest_before) = (self.weight, std::mem::replace(&mut self.deepest, depth));
        self.weight += VALUE_WEIGHT;
        let value = match event {
            Event::Scalar { value, style, tag, .. } => {
                self.weight += value.len();
                scalar_value(value.into_owned(), style, tag.as_deref()).map_err(|problem| (at, problem.into()))?
            }
            Event::SequenceStart { .. } => self.sequence(depth)?,
            Event::MappingStart { .. } => self.mapping(depth)?,
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at, depth)?,
            _ => return Err((at, "a value was expected here".into())),
        };
        if let Some(anchor) = anchor {
            let weight = self.weight - weight_before;
            self.spend(weight, at)?;
            self.anchors.insert(anchor, Anchored { value: value.clone(), weight, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn spend(&mut self, weight: usize, at: Marker) -> Result<(), Fault> {
        let problem = || {
            format!(
                "aliases expand this document past the limit of {ALIAS_GROWTH} times its size, or {} MiB",
                ALIAS_CEILING >> 20
            )
        };
        self.copies_left = self.copies_left.checked_sub(weight).ok_or_else(|| (at, problem()))?;
        Ok(())
    }

    fn alias(&mut self, anchor: usize, at: Marker, depth: usize) -> Result<Value, Fault> {
        let &Anchored { weight, height, .. } =
            self.anchors.get(&anchor).ok_or_else(|| (at, "this alias is inside its own anchor".to_owned()))?;
        if depth + height > MAX_DEPTH {
            return Err((at, too_deep()));
        }
        self.spend(weight, at)?;
        self.weight += weight;
        self.deepest = depth + height;
        Ok(self.anchors[&anchor].value.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items.into()),
                (event, at) => {
                    if depth == 1 && self.in_items {
                        self.item_lines.push(at.line());
                    }
                    items.push(self.value(event, at, depth + 1)?);
                }
            }
        }
    }

    /// Later entries win, and a merge counts as entries in its place.
    fn mapping(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut map = Map::new();
        loop {
            let (event, key_at) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                return Ok(map.into());
            }
            let is_merge = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
            let key = match self.value(event, key_at, depth + 1)? {
                Value::String(key) => key,
                key @ (Value::Bool(_) | Value::Number(_)) => key.to_string(),
                _ => return Err((key_at, "a key must be text or a number".into())),
            };
            if depth == 0 {
                self.in_items = key == "items";
            }
            let (event, at) = self.next()?;
            match self.value(event, at, depth + 1)? {
                value if !is_merge => drop(map.insert(key, value)),
                Value::Object(merged) => map.extend(merged),
                Value::Array(sources) if sources.iter().all(Value::is_object) => {
                    for source in sources.into_iter().rev() {
                        if let Value::Object(merged) = source {
                            map.extend(merged);
                        }
                    }
                }
                _ => return Err((at, "<< takes a map or a list of maps".into())),
            }
        }
    }
}

fn scalar_value(text: String, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
    let bare = |text: String| scalar::resolve(&text).unwrap_or(Ok(Value::String(text)));
    match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default()).as_deref() {
        None if matches!(style, ScalarStyle::Plain { .. }) => bare(text),
        Some("binary") => {
            let encoded: String = text.split_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| "!!binary takes base64 text")?;
            Ok(String::from_utf8_lossy(&bytes).into())
        }
        Some(tag @ ("int" | "float" | "bool" | "null")) => match (tag, bare(text)?) {
            ("int" | "float", value @ Value::Number(_))
            | ("bool", value @ Value::Bool(_))
            | ("null", value @ Value::Null) => Ok(value),
            _ => Err("the value is not of the type that its tag names"),
        },
        _ => Ok(Value::String(text)),
    }
}
