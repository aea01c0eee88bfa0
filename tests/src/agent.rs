//! An agent's end of `hush mcp`, in the protocol of 2024-11-05.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Device, Running};

pub struct Agent {
    server: Running,
    lines: Box<dyn Iterator<Item = String> + Send>,
    sent: u64,
    /// What the server said to `initialize`.
    pub greeting: Value,
    /// Every line that it has sent.
    pub heard: String,
}

impl Agent {
    pub fn start(device: &Device, program: &str) -> Self {
        Self::serve(Running::spawn(device.command(&["mcp"]).stdin(Stdio::piped())), program)
    }

    /// For a server whose stdin and stdout are pipes.
    pub fn serve(mut server: Running, program: &str) -> Self {
        let mut agent =
            Self { lines: Box::new(server.lines()), server, sent: 0, greeting: Value::Null, heard: String::new() };
        let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": { "name": program, "version": "1" } });
        agent.greeting = agent.request("initialize", &hello)["result"].take();
        agent.notify("notifications/initialized", &json!({}));
        agent
    }

    pub fn notify(&mut self, method: &str, params: &Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Gives the request's id.
    pub fn send(&mut self, method: &str, params: &Value) -> u64 {
        self.sent += 1;
        self.write(&json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }));
        self.sent
    }

    pub fn receive(&mut self) -> Value {
        let line = self.lines.next().expect("the server answers");
        self.heard.extend([&line, "\n"]);
        serde_json::from_str(&line).unwrap()
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Value {
        self.send(method, params);
        self.receive()
    }

    /// Starts a call, whose reply [`Self::reply`] takes.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", &json!({ "name": tool, "arguments": arguments }))
    }

    /// The text of the next reply, as an error if the call failed.
    #[track_caller]
    pub fn reply(&mut self) -> Result<String, String> {
        let reply = self.receive();
        let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.begin(tool, arguments);
        self.reply().unwrap_or_else(|text| panic!("{tool} failed: {text}"))
    }

    /// Makes a call that must fail, and gives the error's code.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.begin(tool, arguments);
        self.reply().unwrap_err().split(['(', ')']).nth(1).unwrap().into()
    }

    /// The first entry number in a call's reply.
    #[track_caller]
    pub fn number(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).split_once('#').unwrap().1.chars().take_while(char::is_ascii_digit).collect()
    }

    /// Closes stdin, and gives the exit code.
    pub fn hang_up(mut self) -> i32 {
        drop(self.server.child().stdin.take());
        self.server.finish().code
    }

    fn write(&mut self, message: &Value) {
        self.server.child().stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

/// A reply's words outside its fences, and the text inside the first.
pub fn unfence(reply: &str) -> (String, String) {
    let (mut outside, mut fences, mut end) = (String::new(), Vec::<String>::new(), None);
    for line in reply.lines() {
        match &end {
            Some(tag) if line == tag => end = None,
            Some(_) => fences.last_mut().unwrap().extend([line, "\n"]),
            None if line.starts_with("<data-") => {
                end = Some(line.replace('<', "</"));
                fences.push(String::new());
            }
            None => outside.extend([line, "\n"]),
        }
    }
    assert_eq!(end, None, "a fence is open in {reply}");
    (outside, fences.into_iter().next().unwrap_or_default())
}
