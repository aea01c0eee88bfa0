//! `hush mcp`: the board as tools for an agent, over stdio.

mod call;
pub mod guide;
mod seat;
mod tool;
mod tools;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams, Prompt, PromptMessage,
    Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Semaphore;

use self::seat::Seat;
pub use self::tools::ToolSet;
use crate::commands::Context;
use crate::failure::{Failure, Result};

/// Calls that may wait at once. Each has a connection to the relay.
const MOST_WAITING: usize = 8;

struct Server {
    tools: ToolSet,
    seat: Arc<Seat>,
    /// Calls that do not wait take turns, in the order in which they came, so they share one connection.
    turn: Semaphore,
    waiting: Semaphore,
}

/// Serves until stdin ends. A home that cannot be opened shows in each reply, where someone will see it.
pub fn serve(tools: ToolSet, context: Context) -> Result {
    let seat = Arc::new(Seat::new(context, tools));
    let server = Server { tools, seat, turn: Semaphore::new(1), waiting: Semaphore::new(MOST_WAITING) };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(_) => Err("its first message was not the start of an MCP session".into()),
        }
    });
    // A call that is still waiting has no one to answer.
    runtime.shutdown_background();
    served.map_err(Failure::Mcp)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new("hushboard", env!("CARGO_PKG_VERSION")))
            .with_instructions(guide::instructions(self.tools))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.all().iter().map(tool::Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.find(&request.name).ok_or(ErrorData::invalid_params("there is no such tool", None))?;
        let _permit = if tool.waits { &self.waiting } else { &self.turn }.acquire().await;
        let (seat, program) =
            (Arc::clone(&self.seat), context.client_info().map(|client| client.name).unwrap_or_default());
        let cancellation = context.ct.clone();
        let answering = tokio::task::spawn_blocking(move || {
            seat.answer(&program, tool, request.arguments.unwrap_or_default(), cancellation)
        });
        // One that is cancelled gives up its place at once.
        let reply = context
            .ct
            .run_until_cancelled(answering)
            .await
            .and_then(Result::ok)
            .ok_or(ErrorData::internal_error("the call did not finish", None))?;
        let content = vec![ContentBlock::text(reply.text)];
        Ok(if reply.failed { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(
            guide::PROMPTS.iter().map(|prompt| Prompt::new(prompt.name, Some(prompt.about), None)).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let prompt = guide::PROMPTS.iter().find(|prompt| prompt.name == request.name);
        let prompt = prompt.ok_or(ErrorData::invalid_params("there is no such prompt", None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, prompt.text(self.tools))]).into())
    }
}
