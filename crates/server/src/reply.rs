//! What a tool returns.

use base64::prelude::{BASE64_STANDARD, Engine};
use cardwright_core::Result;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::Value;

/// Blocks of compact JSON, and perhaps pictures.
#[derive(Debug)]
pub struct Reply {
    blocks: Vec<ContentBlock>,
    structured: Option<Value>,
}

impl Reply {
    pub fn json(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Ok(Self::written(serde_json::to_string(value)?))
    }

    /// For JSON that is already written.
    pub fn written(json: String) -> Self {
        Self { blocks: vec![ContentBlock::text(json)], structured: None }
    }

    pub fn and_json(mut self, value: &(impl Serialize + ?Sized)) -> Result<Self> {
        self.blocks.push(ContentBlock::text(serde_json::to_string(value)?));
        Ok(self)
    }

    pub fn and_image(mut self, mime: &str, bytes: &[u8]) -> Self {
        self.blocks.push(ContentBlock::image(BASE64_STANDARD.encode(bytes), mime));
        self
    }

    /// An object for the tool's view. Some clients show the model this in place of the blocks, so
    /// it must stand alone.
    pub fn structured(mut self, value: Value) -> Self {
        self.structured = Some(value);
        self
    }

    /// Each block as one line of JSON.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.blocks.iter().map(|block| match block.as_text() {
            Some(block) => block.text.clone(),
            None => serde_json::json!(block).to_string(),
        })
    }

    pub(crate) fn into_result(self) -> CallToolResult {
        let mut result = CallToolResult::success(self.blocks);
        result.structured_content = self.structured;
        result
    }
}
