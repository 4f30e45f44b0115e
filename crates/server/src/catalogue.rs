//! What a product offers to clients.

use cardwright_core::{Error, Result};

use crate::{Prompt, Tool};

/// A set of tools, prompts and resources. Its methods may block.
pub trait Catalogue: Send + Sync + Sized + 'static {
    const NAME: &'static str;
    /// Some clients cut this at 2,000 bytes.
    const INSTRUCTIONS: &'static str;

    fn tools() -> Vec<Tool<Self>>;

    /// Asked on every `tools/list`, so it must be quick. A call to an unlisted tool still reaches
    /// its handler, which refuses with the rule.
    fn lists(&self, _tool: &Tool<Self>) -> bool {
        true
    }

    fn prompts() -> Vec<Prompt> {
        vec![]
    }

    /// What a person may choose from for an argument of a prompt or a resource template.
    fn choices(&self, _argument: &str) -> Vec<String> {
        vec![]
    }

    /// Resources whose `uri` is a template, such as `anki://note/{id}`.
    fn resource_templates() -> Vec<Resource> {
        vec![]
    }

    fn resources(&self) -> Vec<Resource> {
        vec![]
    }

    fn read_resource(&self, uri: &str) -> Result<ResourceText> {
        Err(Error::not_found(format!("Resource not found: {uri}")))
    }
}

#[derive(Debug, Clone)]
pub struct Resource {
    pub uri: String,
    pub name: String,
    pub description: String,
    pub mime: &'static str,
}

#[derive(Debug, Clone)]
pub struct ResourceText {
    pub mime: &'static str,
    pub text: String,
}
