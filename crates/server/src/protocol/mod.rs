//! MCP's methods, answered from a [`Server`].

mod ask;
mod call_tool;
mod progress;

use std::sync::Arc;

use cardwright_core::{Error, ErrorKind, names};
use futures::TryFutureExt;
use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult,
    CompletionInfo, CustomRequest, CustomResult, ErrorCode, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, InitializeRequestParams, InitializeResult,
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    MetaObject, PaginatedRequestParams, PromptMessage, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, Role, ServerCapabilities,
    ServerConfig,
};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::{Prompt, Server};

const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";
const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
/// The methods that cannot do without their parameters.
const PARAMETERS: [(&str, &str); 5] = [
    ("initialize", "protocolVersion, capabilities and clientInfo"),
    ("tools/call", "a name, and an object as arguments"),
    ("prompts/get", "a name, and an object as arguments"),
    ("resources/read", "a uri"),
    ("completion/complete", "a ref, and an argument with its name and value"),
];

type Context = rmcp::service::RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answer<T> = Result<T, ErrorData>;

/// Names the server in a result, for a client that has had no handshake to learn that from.
macro_rules! signed {
    ($handler:expr, $context:expr, $result:expr) => {{
        let mut result = $result;
        result.meta = $handler.signature(&$context);
        result
    }};
}
use signed;

#[derive(Clone)]
pub(crate) struct Handler {
    server: Server,
    remote: bool,
    questions: Arc<ask::OpenQuestions>,
}

impl Handler {
    pub fn new(server: Server, remote: bool) -> Self {
        Self { server, remote, questions: Arc::default() }
    }

    fn identity(&self) -> Implementation {
        Implementation::new(self.server.name, env!("CARGO_PKG_VERSION"))
    }

    fn signature(&self, context: &Context) -> Option<MetaObject> {
        let entry = || (SERVER_INFO.to_owned(), json!(self.identity()));
        (!has_handshake(context)).then(|| MetaObject([entry()].into_iter().collect()))
    }

    /// Starts the work at once.
    fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Server) -> T + Send + 'static,
    ) -> impl Future<Output = Answer<T>> {
        let server = self.server.clone();
        tokio::task::spawn_blocking(move || work(&server))
            .map_err(|fault| ErrorData::internal_error(fault.to_string(), None))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .build();
        capabilities.extensions = Some([(APPS_EXTENSION.into(), Default::default())].into());
        ServerConfig::new(capabilities)
            .with_server_info(self.identity())
            .with_instructions(self.server.instructions)
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: Context,
    ) -> Answer<InitializeResult> {
        let agreed = self.negotiate_initialize(&request)?;
        // Later replies are shaped for the revision that is remembered here.
        request.protocol_version = agreed.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(agreed)
    }

    /// Nothing is logged to clients, but some set a level without asking first.
    #[expect(deprecated)]
    async fn set_level(&self, _: model::SetLevelRequestParams, _: Context) -> Answer<()> {
        Ok(())
    }

    async fn list_tools(&self, page: Page, context: Context) -> Answer<ListToolsResult> {
        reject_cursor(page.as_ref())?;
        let tools = self.blocking(|server| server.registry.list()).await?;
        Ok(signed!(self, context, ListToolsResult::with_all_items(tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        call_tool::answer(self, request, context).await
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Answer<ListPromptsResult> {
        reject_cursor(page.as_ref())?;
        let prompts = (self.server.prompts)().iter().map(describe).collect();
        Ok(signed!(self, context, ListPromptsResult::with_all_items(prompts)))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Answer<GetPromptResponse> {
        let prompts = (self.server.prompts)();
        let unknown =
            || names::not_found("Prompt", &request.name, prompts.iter().map(|it| it.name));
        let prompt = prompts.iter().find(|prompt| prompt.name == request.name).ok_or_else(unknown);
        let text = prompt.and_then(|prompt| prompt.fill(request.arguments.unwrap_or_default()));
        let message = PromptMessage::new_text(Role::User, text.map_err(protocol_error)?);
        Ok(signed!(self, context, GetPromptResult::new(vec![message])).into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Answer<CompleteResult> {
        let typed = names::fold(&request.argument.value);
        let choices = self.blocking(move |it| it.registry.choices(&request.argument.name)).await?;
        let mut matching = choices.into_iter().filter(|it| names::fold(it).contains(&typed));
        let mut completion = CompletionInfo::default();
        completion.values = matching.by_ref().take(CompletionInfo::MAX_VALUES).collect();
        completion.has_more = Some(matching.next().is_some());
        Ok(signed!(self, context, CompleteResult::new(completion)))
    }

    async fn list_resources(&self, page: Page, context: Context) -> Answer<ListResourcesResult> {
        reject_cursor(page.as_ref())?;
        let resources = self.blocking(|server| server.registry.resources()).await?;
        let listed = resources.into_iter().map(|it| {
            let resource = model::Resource::new(it.uri, it.name);
            resource.with_description(it.description).with_mime_type(it.mime)
        });
        Ok(signed!(self, context, ListResourcesResult::with_all_items(listed.collect())))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        context: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        reject_cursor(page.as_ref())?;
        let listed = (self.server.resource_templates)().into_iter().map(|it| {
            let template = model::ResourceTemplate::new(it.uri, it.name);
            template.with_description(it.description).with_mime_type(it.mime)
        });
        Ok(signed!(self, context, ListResourceTemplatesResult::with_all_items(listed.collect())))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Answer<ReadResourceResponse> {
        let uri = request.uri.clone();
        let read = self.blocking(move |server| server.registry.read_resource(&uri)).await?;
        let read = read.map_err(|error| ErrorData {
            data: Some(json!({"uri": request.uri})),
            ..protocol_error(error)
        })?;
        let contents = ResourceContents::text(read.text, request.uri).with_mime_type(read.mime);
        Ok(signed!(self, context, ReadResourceResult::new(vec![contents])).into())
    }

    /// rmcp also sends here a method that it knows, if the parameters do not fit.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Answer<CustomResult> {
        let method = request.method;
        let exists = method != "initialize" || has_handshake(&context);
        Err(match PARAMETERS.iter().find(|(known, _)| exists && *known == method) {
            Some((_, needs)) => ErrorData::invalid_params(format!("{method} needs {needs}."), None),
            None => ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                format!("Unknown method: {method}"),
                None,
            ),
        })
    }
}

/// Whether the request follows a revision before 2026-07-28.
fn has_handshake(context: &Context) -> bool {
    context.protocol_version().is_none_or(|version| version.has_initialize())
}

fn describe(prompt: &Prompt) -> model::Prompt {
    let arguments = prompt.arguments.iter().map(|it| {
        let argument = model::PromptArgument::new(it.name);
        argument.with_description(it.description).with_required(it.required)
    });
    model::Prompt::new(prompt.name, Some(prompt.description), Some(arguments.collect()))
}

fn protocol_error(error: Error) -> ErrorData {
    match error.kind {
        ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::Denied => {
            ErrorData::invalid_params(error.message, None)
        }
        _ => ErrorData::internal_error(error.message, None),
    }
}
