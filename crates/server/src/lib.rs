//! Cardwright's MCP transports and tool registry. It knows nothing of cards.
//!
//! A [`Catalogue`] declares tools, and a [`Server`] offers it on a transport. Handlers are
//! synchronous and run on blocking threads.

mod arguments;
mod call;
mod catalogue;
mod prompt;
mod protocol;
mod reply;
mod server;
mod tool;
mod toolsets;
mod transport;

pub use call::Call;
pub use catalogue::{Catalogue, Resource, ResourceText};
pub use prompt::{Prompt, PromptArgument, PromptValues};
pub use reply::Reply;
pub use server::Server;
pub use tool::{Effect, NoArguments, Tool};
pub use transport::http::Access;
