//! One tool: its name, effect, typed input and handler.

use std::sync::{Arc, LazyLock, OnceLock};

use cardwright_core::{Error, ErrorKind, Result};
use rmcp::model::{self, MetaObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::arguments::{self, Shape};
use crate::{Call, Reply};

/// The toolset of a tool that names none. It is always served.
pub(crate) const CORE: &str = "core";

/// The most that a tool can do to the person's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    Add,
    Change,
    Delete,
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

type Handler<C> = dyn Fn(&C, &Call, Value) -> Result<Reply> + Send + Sync;

pub struct Tool<C> {
    pub name: &'static str,
    pub effect: Effect,
    pub toolset: &'static str,
    description: String,
    open_world: bool,
    camel_cased: bool,
    view: Option<&'static str>,
    shape: LazyLock<Shape>,
    definition: OnceLock<model::Tool>,
    handler: Box<Handler<C>>,
}

impl<C> Tool<C> {
    /// Doc comments on the fields of `A` describe the arguments. A field may also carry
    /// `#[schemars(extend("x-aliases" = ["other_name"]))]`, or `extend("x-unlisted" = true)` to be
    /// accepted without being published.
    pub fn new<A: DeserializeOwned + JsonSchema>(
        name: &'static str,
        effect: Effect,
        description: impl Into<String>,
        handler: impl Fn(&C, &Call, A) -> Result<Reply> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            effect,
            toolset: CORE,
            description: description.into(),
            open_world: false,
            camel_cased: false,
            view: None,
            shape: LazyLock::new(Shape::of::<A>),
            definition: OnceLock::new(),
            handler: Box::new(move |catalogue, call, arguments| {
                let attempt = || {
                    let arguments = A::deserialize(&arguments)
                        .map_err(|error| Error::invalid(format!("Invalid arguments: {error}")))?;
                    handler(catalogue, call, arguments)
                };
                match attempt() {
                    Err(error) if error.kind == ErrorKind::Interrupted => attempt(),
                    outcome => outcome,
                }
            }),
        }
    }

    /// Puts the tool in a group that `--toolsets` can leave out.
    pub fn toolset(mut self, toolset: &'static str) -> Self {
        self.toolset = toolset;
        self
    }

    /// Marks a tool that reaches beyond the person's own cards, such as to a web address.
    pub fn open_world(mut self) -> Self {
        self.open_world = true;
        self
    }

    /// Publishes the arguments in camelCase, for a tool that keeps another server's names.
    pub fn camel_cased(mut self) -> Self {
        self.camel_cased = true;
        self
    }

    /// Names the `ui://` resource in which a client with MCP Apps shows the result.
    pub fn view(mut self, uri: &'static str) -> Self {
        self.view = Some(uri);
        self
    }

    /// The entry in `tools/list`.
    pub fn definition(&self) -> &model::Tool {
        self.definition.get_or_init(|| {
            let schema = self.shape.published();
            let schema =
                Arc::new(if self.camel_cased { arguments::camel_cased(schema) } else { schema });
            let mut tool = model::Tool::new(self.name, self.description.clone(), schema);
            tool.annotations = Some(self.annotations());
            tool.meta = self.view.map(|uri| {
                MetaObject(Map::from_iter([("ui".to_owned(), json!({"resourceUri": uri}))]))
            });
            tool
        })
    }

    /// Unless told otherwise, a client takes a tool to write, overwrite and reach outside.
    fn annotations(&self) -> ToolAnnotations {
        let mut hints = ToolAnnotations::default();
        match self.effect {
            Effect::Read => hints.read_only_hint = Some(true),
            Effect::Add => hints.destructive_hint = Some(false),
            Effect::Change => {}
            Effect::Delete => hints.destructive_hint = Some(true),
        }
        hints.open_world_hint = (!self.open_world).then_some(false);
        hints
    }

    /// Reads the arguments leniently and runs the handler.
    pub fn run(&self, catalogue: &C, call: &Call, given: Value) -> Result<Reply> {
        (self.handler)(catalogue, call, arguments::coerce(&self.shape, given)?)
    }
}
