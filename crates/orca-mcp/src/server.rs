//! The protocol: listing the tools, and calling them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use orca_model::present::Scope;
use orca_model::setup::Caller;
use orca_model::{Source, excerpt};
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::{runtime, task};

use crate::answer::{Paging, Refusal};
use crate::tools::{
    self, AttentionTool, RunTool, SearchTool, SessionsTool, StatusTool, TaskTool, Tool as _,
    UsageTool,
};
use crate::untrusted::{self, word};
use crate::view::{View, explain};
use crate::wait::{self, KeptOutbox, Waiting};

const INSTRUCTIONS: &str = "A read-only view of the agents that Orca coordinates. Call `attention` \
    to see what is stuck, `run` for your own run, and `wait` in place of polling.";

/// Who is asking, and what they are shown.
#[derive(Clone, Debug)]
pub struct Config {
    /// The terminal or chat whose run is called `mine`.
    pub caller: Caller,
    /// What narrows every answer.
    pub scope: Scope,
    /// How often to look for a change during a `wait`.
    pub poll_interval: Duration,
    /// How long to wait for a remote machine that has not answered yet.
    pub remote_wait: Duration,
}

/// Why the server stopped before its client left.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a thread or a timer.
    #[error("could not start the MCP server")]
    System(#[source] io::Error),
    /// The other side did not speak the protocol.
    #[error("standard input is not an MCP client")]
    Protocol(#[source] Box<dyn std::error::Error + Send + Sync>),
}

/// Answers one client on standard input and output, until it leaves.
///
/// # Errors
/// If the server cannot start, or the client does not open as the protocol says.
pub fn serve(source: Source, config: Config) -> Result<(), Error> {
    let runtime = runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(Error::System)?;
    let server = Server {
        source,
        config,
        outbox: KeptOutbox::default(),
    };
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service
                .waiting()
                .await
                .map(drop)
                .map_err(|error| Error::System(error.into())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::Protocol(error.into())),
        }
    });
    // A read of standard input cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    outcome
}

struct Server {
    source: Source,
    config: Config,
    outbox: KeptOutbox,
}

/// A tool's own arguments, and those that every tool takes.
#[derive(Deserialize, JsonSchema)]
struct Call<A> {
    #[serde(flatten)]
    args: A,
    #[serde(flatten)]
    paging: Paging,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("orca-viz", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{INSTRUCTIONS} {}", untrusted::WARNING))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![
            tool::<AttentionTool>("attention", AttentionTool::DESCRIPTION),
            tool::<StatusTool>("status", StatusTool::DESCRIPTION),
            tool::<SessionsTool>("sessions", SessionsTool::DESCRIPTION),
            tool::<UsageTool>("usage", UsageTool::DESCRIPTION),
            tool::<RunTool>("run", RunTool::DESCRIPTION),
            tool::<TaskTool>("task", TaskTool::DESCRIPTION),
            tool::<SearchTool>("search", SearchTool::DESCRIPTION),
            tool::<wait::Args>("wait", wait::DESCRIPTION),
        ]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let page = match &*request.name {
            "attention" => self.call::<AttentionTool>(arguments).await,
            "status" => self.call::<StatusTool>(arguments).await,
            "sessions" => self.call::<SessionsTool>(arguments).await,
            "usage" => self.call::<UsageTool>(arguments).await,
            "run" => self.call::<RunTool>(arguments).await,
            "task" => self.call::<TaskTool>(arguments).await,
            "search" => self.call::<SearchTool>(arguments).await,
            "wait" => {
                let waited = context.ct.run_until_cancelled(self.wait(arguments)).await;
                waited.unwrap_or_else(|| Err("the wait was cancelled".into()))
            }
            other => {
                let message = format!("there is no tool {}", word(other));
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        // A mistake in the arguments is a result, so that the model reads it and can correct it.
        Ok(match page {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(why) => CallToolResult::error(vec![ContentBlock::text(explain(&why))]).into(),
        })
    }
}

impl Server {
    async fn call<T: tools::Tool>(&self, arguments: JsonObject) -> Result<String, Refusal> {
        let Call { args, paging } = parse::<T>(arguments)?;
        self.read(|view| args.answer(&view)).await?.page(&paging)
    }

    async fn wait(&self, arguments: JsonObject) -> Result<String, Refusal> {
        let Call { args, paging } = parse(arguments)?;
        let outbox = Arc::clone(&self.outbox);
        let waiting = self.read(|view| Waiting::new(view, args, outbox)).await?;
        waiting.answer().await?.page(&paging)
    }

    /// Reading blocks, and must not hold up another call or a cancellation.
    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(View) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (source, config) = (self.source.clone(), self.config.clone());
        task::spawn_blocking(move || read(View::new(source, config)?)).await?
    }
}

fn tool<A: JsonSchema + 'static>(name: &'static str, description: &'static str) -> Tool {
    let mut schema = Arc::unwrap_or_clone(schema_for_type::<Call<A>>());
    // These describe the Rust type, and would cost the model tokens in every conversation.
    schema.retain(|key, _| !matches!(key.as_str(), "title" | "description" | "$schema"));
    let annotations = ToolAnnotations::new().read_only(true).open_world(false);
    Tool::new(name, description, schema).with_annotations(annotations)
}

/// A misspelt argument is refused, since without it the answer would be to another question.
fn parse<A: DeserializeOwned + JsonSchema + 'static>(
    arguments: JsonObject,
) -> Result<Call<A>, String> {
    let schema = schema_for_type::<Call<A>>();
    let properties = schema.get("properties").and_then(Value::as_object);
    let known = properties.into_iter().flat_map(JsonObject::keys);
    let known = Vec::from_iter(known.map(String::as_str));
    if let Some(name) = arguments
        .keys()
        .find(|name| !known.contains(&name.as_str()))
    {
        let (name, known) = (word(name), known.join(", "));
        return Err(format!("there is no argument {name}; there are: {known}"));
    }
    serde_json::from_value(arguments.into())
        .map_err(|error| format!("bad arguments: {}", excerpt(&error.to_string(), 200)))
}
