//! The tools as an MCP server on stdin and stdout.

mod catalog;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientJsonRpcMessage, ContentBlock,
    DiscoverRequestMethod, Implementation, JsonObject, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, ServerJsonRpcMessage,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::edit::{Format, HeldSignals, SIZE_LIMIT, Tools, refuse};
use crate::model::text::clip;
use crate::model::{Error, Result};

/// Room for a payload of the greatest size after JSON has escaped it.
const LONGEST_MESSAGE: usize = 3 * SIZE_LIMIT;

/// Answers requests until stdin ends.
pub fn serve(tools: Tools, format: Format) -> Result<()> {
    let broken = |cause: &dyn std::fmt::Display| {
        Error::unavailable(format!("the MCP session failed: {cause}"))
            .with_next("have an MCP client start this command, and speak to it over stdio")
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        // Signals must go to this thread, which holds them back while files are being swapped.
        .on_thread_start(|| std::mem::forget(HeldSignals::hold()))
        .build()
        .map_err(|cause| broken(&cause))?;
    let outcome = runtime.block_on(async {
        let stdio = AsyncRwTransport::new(tokio::io::stdin(), tokio::io::stdout());
        let transport = WithoutDiscovery(stdio.with_max_line_length(LONGEST_MESSAGE));
        match (Server { tools, format }).serve(transport).await {
            Ok(session) => session.waiting().await.map(drop).map_err(|cause| broken(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(broken(&cause)),
        }
    });
    // Dropping the runtime would wait for a read of stdin that may never return.
    runtime.shutdown_background();
    outcome
}

/// Some clients probe with `server/discover`, and then send `initialize` if the method is unknown.
/// rmcp has no way to say that to a probe that lacks the newest protocol's metadata.
struct WithoutDiscovery<T>(T);

impl<T: Transport<RoleServer>> Transport<RoleServer> for WithoutDiscovery<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.0.receive().await? {
                ClientJsonRpcMessage::Request(probe)
                    if probe.request.method() == "server/discover" =>
                {
                    let unknown = ErrorData::method_not_found::<DiscoverRequestMethod>();
                    self.0.send(ServerJsonRpcMessage::error(unknown, Some(probe.id))).await.ok()?;
                }
                message => return Some(message),
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.0.close().await
    }
}

struct Server {
    tools: Tools,
    format: Format,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("autoforge", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalog::catalog(self.format)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let outcome = match &*request.name {
            "read" => self.read(arguments),
            "grep" => self.grep(arguments),
            "write" => self.write(arguments),
            "edit" => self.edit(arguments),
            other => {
                let message = format!("no such tool: {other:?}; use read, grep, write or edit");
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        let result = match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(Error { message, next, .. }) => {
                let hint = next.map(|next| format!("\nhint: {next}")).unwrap_or_default();
                CallToolResult::error(vec![ContentBlock::text(format!("error: {message}{hint}"))])
            }
        };
        Ok(result.into())
    }
}

impl Server {
    fn read(&self, arguments: JsonObject) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Arguments {
            path: String,
            lines: Option<String>,
        }
        let Arguments { path, lines } =
            parse(arguments, r#"{path, lines?}, with lines like "10-40""#)?;
        let lines = lines.filter(|lines| !lines.is_empty());
        self.tools.read(&path, lines.map(|lines| lines.parse()).transpose()?)
    }

    fn grep(&self, arguments: JsonObject) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Arguments {
            pattern: String,
            paths: Option<Vec<String>>,
        }
        let Arguments { pattern, paths } = parse(arguments, "{pattern, paths?: [...]}")?;
        let hits = self.tools.grep(&pattern, &paths.unwrap_or_default())?;
        let mut text = if hits.rows.is_empty() { "(no matches)\n".into() } else { hits.rows };
        text.extend(hits.skipped.iter().map(|reason| format!("(skipped: {reason})\n")));
        Ok(text)
    }

    fn write(&self, arguments: JsonObject) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Arguments {
            path: String,
            content: String,
        }
        let Arguments { path, content } = parse(arguments, "{path, content}")?;
        self.tools.write(&path, content.as_bytes())
    }

    fn edit(&self, arguments: JsonObject) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Arguments {
            input: String,
        }
        let payload = match self.format {
            Format::Replace => Value::Object(arguments).to_string(),
            _ => parse::<Arguments>(arguments, "{input}")?.input,
        };
        self.tools.edit(self.format, payload.as_bytes())
    }
}

/// Wrong arguments are a refusal and not a protocol error, so that the model gets to read it.
fn parse<T: DeserializeOwned>(arguments: JsonObject, shape: &str) -> Result<T> {
    serde_json::from_value(Value::Object(arguments)).map_err(|cause| {
        refuse(
            format!("invalid arguments: {}", clip(&cause.to_string(), 300)),
            format!("send {shape}"),
        )
    })
}
