//! A catalogue, ready to be served.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cardwright_core::{Error, Result, names};
use rmcp::model;
use serde_json::Value;

use crate::{Call, Catalogue, Prompt, Reply, Resource, ResourceText, Tool, toolsets};

#[derive(Clone)]
pub struct Server {
    pub(crate) name: &'static str,
    pub(crate) instructions: &'static str,
    pub(crate) prompts: fn() -> Vec<Prompt>,
    pub(crate) resource_templates: fn() -> Vec<Resource>,
    pub(crate) registry: Arc<dyn Registry>,
}

/// Hides the catalogue's type, so that the transports are compiled once.
pub(crate) trait Registry: Send + Sync {
    fn list(&self) -> Vec<model::Tool>;
    fn check_known(&self, tool: &str) -> Result<()>;
    fn run(&self, call: &Call, tool: &str, arguments: Value) -> Result<Reply>;
    fn choices(&self, argument: &str) -> Vec<String>;
    fn resources(&self) -> Vec<Resource>;
    fn read_resource(&self, uri: &str) -> Result<ResourceText>;
}

struct Registered<C> {
    catalogue: C,
    tools: Vec<Tool<C>>,
    toolsets: Vec<&'static str>,
}

impl Server {
    /// Serves the named toolsets, or all of them if none is named.
    pub fn new<C: Catalogue>(catalogue: C, toolsets: &[String]) -> Result<Self> {
        let tools = C::tools();
        let of_tools: Vec<&str> = tools.iter().map(|tool| tool.toolset).collect();
        let toolsets = toolsets::choose(&of_tools, toolsets)?;
        Ok(Self {
            name: C::NAME,
            instructions: C::INSTRUCTIONS,
            prompts: C::prompts,
            resource_templates: C::resource_templates,
            registry: Arc::new(Registered { catalogue, tools, toolsets }),
        })
    }

    /// Runs one tool on this thread.
    pub fn call(&self, call: &Call, tool: &str, arguments: Value) -> Result<Reply> {
        let run = AssertUnwindSafe(|| self.registry.run(call, tool, arguments));
        catch_unwind(run).unwrap_or_else(|_| {
            Err(Error::internal(format!(
                "{tool} stopped on a fault in Cardwright, which its log describes. \
                 Check whether it took effect before repeating it."
            )))
        })
    }
}

impl<C: Catalogue> Registered<C> {
    fn listed(&self) -> impl Iterator<Item = &Tool<C>> {
        let served = self.tools.iter().filter(|tool| self.toolsets.contains(&tool.toolset));
        served.filter(|tool| self.catalogue.lists(tool))
    }

    fn find(&self, name: &str) -> Result<&Tool<C>> {
        self.tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let nearest = names::quoted(names::nearest(name, self.listed().map(|tool| tool.name)));
            Error::not_found(format!("Unknown tool: {name}. Nearest: {nearest}."))
        })
    }
}

impl<C: Catalogue> Registry for Registered<C> {
    fn list(&self) -> Vec<model::Tool> {
        self.listed().map(|tool| tool.definition().clone()).collect()
    }

    fn check_known(&self, name: &str) -> Result<()> {
        self.find(name).map(drop)
    }

    fn run(&self, call: &Call, name: &str, arguments: Value) -> Result<Reply> {
        let tool = self.find(name)?;
        if !self.toolsets.contains(&tool.toolset) {
            let toolset = tool.toolset;
            return Err(Error::denied(format!(
                "{name} is turned off. The person can add '{toolset}' to --toolsets."
            )));
        }
        tool.run(&self.catalogue, call, arguments)
    }

    fn choices(&self, argument: &str) -> Vec<String> {
        self.catalogue.choices(argument)
    }

    fn resources(&self) -> Vec<Resource> {
        self.catalogue.resources()
    }

    fn read_resource(&self, uri: &str) -> Result<ResourceText> {
        self.catalogue.read_resource(uri)
    }
}
