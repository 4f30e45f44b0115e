//! MCP's methods, answered from a [`Server`].

mod ask;
mod call_tool;

use std::sync::Arc;

use cardwright_core::{Error, ErrorKind, names};
use futures::TryFutureExt;
use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult,
    CompletionInfo, GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation,
    InitializeRequestParams, InitializeResult, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents, Role,
    ServerCapabilities, ServerConfig,
};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::{Prompt, Server};

const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";

type Context = rmcp::service::RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answer<T> = Result<T, ErrorData>;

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
            .with_server_info(Implementation::new(self.server.name, env!("CARGO_PKG_VERSION")))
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

    async fn list_tools(&self, page: Page, _: Context) -> Answer<ListToolsResult> {
        reject_cursor(page.as_ref())?;
        self.blocking(|server| ListToolsResult::with_all_items(server.registry.list())).await
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        call_tool::answer(self, request, context).await
    }

    async fn list_prompts(&self, page: Page, _: Context) -> Answer<ListPromptsResult> {
        reject_cursor(page.as_ref())?;
        Ok(ListPromptsResult::with_all_items(
            (self.server.prompts)().iter().map(describe).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Answer<GetPromptResponse> {
        let prompts = (self.server.prompts)();
        let unknown =
            || names::not_found("Prompt", &request.name, prompts.iter().map(|it| it.name));
        let prompt = prompts.iter().find(|prompt| prompt.name == request.name).ok_or_else(unknown);
        let text = prompt.and_then(|prompt| prompt.fill(request.arguments.unwrap_or_default()));
        let message = PromptMessage::new_text(Role::User, text.map_err(protocol_error)?);
        Ok(GetPromptResult::new(vec![message]).into())
    }

    async fn complete(&self, request: CompleteRequestParams, _: Context) -> Answer<CompleteResult> {
        let typed = names::fold(&request.argument.value);
        let choices = self.blocking(move |it| it.registry.choices(&request.argument.name)).await?;
        let mut matching = choices.into_iter().filter(|it| names::fold(it).contains(&typed));
        let mut completion = CompletionInfo::default();
        completion.values = matching.by_ref().take(CompletionInfo::MAX_VALUES).collect();
        completion.has_more = Some(matching.next().is_some());
        Ok(CompleteResult::new(completion))
    }

    async fn list_resources(&self, page: Page, _: Context) -> Answer<ListResourcesResult> {
        reject_cursor(page.as_ref())?;
        let resources = self.blocking(|server| server.registry.resources()).await?;
        let listed = resources.into_iter().map(|it| {
            let resource = model::Resource::new(it.uri, it.name);
            resource.with_description(it.description).with_mime_type(it.mime)
        });
        Ok(ListResourcesResult::with_all_items(listed.collect()))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        _: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        reject_cursor(page.as_ref())?;
        let listed = (self.server.resource_templates)().into_iter().map(|it| {
            let template = model::ResourceTemplate::new(it.uri, it.name);
            template.with_description(it.description).with_mime_type(it.mime)
        });
        Ok(ListResourceTemplatesResult::with_all_items(listed.collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let uri = request.uri.clone();
        let read = self.blocking(move |server| server.registry.read_resource(&uri)).await?;
        let read = read.map_err(|error| ErrorData {
            data: Some(serde_json::json!({"uri": request.uri})),
            ..protocol_error(error)
        })?;
        let contents = ResourceContents::text(read.text, request.uri).with_mime_type(read.mime);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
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
