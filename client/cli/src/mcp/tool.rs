//! What a tool is. Its arguments' type gives its schema, and that type's comment its description.

use std::borrow::Cow;
use std::time::Duration;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::call::Call;
use crate::failure::{Failure, Result};

const LONGEST_WAIT: u32 = 300;

pub trait Arguments: DeserializeOwned + JsonSchema {
    fn run(self, call: &mut Call<'_>) -> Result;
}

/// The most that any use of a tool does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Looks,
    /// It adds to the board, or moves a read position.
    Adds,
    /// It replaces or takes away something.
    Changes,
    /// It may lead to something beyond the board.
    Reaches,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// It takes `board`, in place of the one that is joined.
    Board,
    Anywhere,
    /// It makes other calls.
    Within,
}

pub struct Tool {
    pub name: &'static str,
    /// What does the same from a shell, after `hush`.
    pub command: &'static str,
    pub effect: Effect,
    pub place: Place,
    pub waits: bool,
    pub run: fn(&mut Call<'_>, JsonObject) -> Result,
    schema: fn(SchemaGenerator) -> Schema,
}

impl Tool {
    pub const fn of<A: Arguments>(name: &'static str, effect: Effect, command: &'static str) -> Self {
        let run = |call: &mut Call<'_>, arguments: JsonObject| {
            let parsed = serde_path_to_error::deserialize::<_, A>(Value::Object(arguments));
            parsed.map_err(|error| Failure::Arguments(error.to_string()))?.run(call)
        };
        Self {
            name,
            command,
            effect,
            place: Place::Board,
            waits: false,
            run,
            schema: SchemaGenerator::into_root_schema_for::<A>,
        }
    }

    pub const fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub const fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    pub fn describe(&self) -> rmcp::model::Tool {
        let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
        let mut schema = std::mem::take((self.schema)(settings.into_generator()).ensure_object());
        schema.remove("title");
        let about = schema.remove("description").as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
        let properties = schema.entry("properties").or_insert(json!({}));
        if self.place == Place::Board {
            properties["board"] = json!({ "type": "string", "description": "In place of the joined one" });
        }
        let hints =
            ToolAnnotations::new().read_only(self.effect == Effect::Looks).open_world(self.effect == Effect::Reaches);
        rmcp::model::Tool::new(self.name, about, schema)
            .annotate(hints.destructive(matches!(self.effect, Effect::Changes | Effect::Reaches)))
    }
}

/// Leaves what every model's provider takes: one type a field, no formats, and descriptions on one line.
fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, _| !matches!(key.as_str(), "format" | "default"));
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".into(), first);
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}

/// An entry's number: 12, "12" or "#12".
#[derive(Clone, Copy)]
pub struct Number(pub u64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(from)?;
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        crate::args::entry_number(&text).map(Self).map_err(D::Error::custom)
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer" })
    }
}

pub fn number(given: Option<Number>) -> Option<u64> {
    given.map(|number| number.0)
}

/// An argument that only some actions need.
pub fn needed<T>(given: Option<T>, name: &str) -> Result<T> {
    given.ok_or_else(|| Failure::Arguments(format!("this needs `{name}`")))
}

/// 0 means no limit, though a reply's size has one.
pub fn limit(given: Option<u32>, usual: usize) -> usize {
    const MOST: usize = 500;
    given.map_or(usual, |limit| if limit == 0 { MOST } else { MOST.min(limit as usize) })
}

pub fn wait(seconds: Option<u32>, usual: u32) -> Duration {
    Duration::from_secs(seconds.unwrap_or(usual).min(LONGEST_WAIT).into())
}

pub fn since(given: Option<String>) -> Result<Option<jiff::Timestamp>> {
    Ok(given.as_deref().map(hush_sdk::parse_since).transpose()?)
}

/// Names, with commas between.
pub fn names(given: Option<String>) -> Vec<String> {
    given.iter().flat_map(|names| names.split(',')).filter(|name| !name.trim().is_empty()).map(String::from).collect()
}
