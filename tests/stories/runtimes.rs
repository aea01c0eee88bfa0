//! Setting agent runtimes up, and others' MCP clients.

use std::process::{Command, Stdio};

use hush_tests::{Agent, Running, Team};
use serde_json::{Value, json};

use crate::refused;

#[test]
fn an_install_merges_into_each_runtime_s_file_and_gives_it_a_device_on_the_named_boards() {
    let (team, [ana]) = Team::with(["ana"]);
    ana.run(&["create", "private"]).ok();
    let ana = ana.with("HOME", team.path("user").to_str().unwrap());
    let read = |name: &str| std::fs::read_to_string(team.path("user").join(name)).unwrap();
    std::fs::create_dir_all(team.path("user/.codex")).unwrap();
    std::fs::write(team.path("user/.claude.json"), r#"{"theme": "dark", "mcpServers": {"other": {"command": "x"}}}"#)
        .unwrap();
    std::fs::write(team.path("user/.codex/config.toml"), "# mine\r\nmodel = \"m\"\r\n").unwrap();
    assert_eq!(ana.refusal(&["mcp", "install", "cursor"]), refused(1, "which_board"));

    let json_files = [
        ("claude-code", ".claude.json", "mcpServers"),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("attocode", ".attocode/mcp.json", "servers"),
    ];
    for (runtime, file, key) in
        json_files.into_iter().filter(|(runtime, ..)| cfg!(target_os = "linux") || *runtime != "claude-desktop")
    {
        ana.run(&["mcp", "install", runtime, "--only", "ops"]).ok();
        let server = serde_json::from_str::<Value>(&read(file)).unwrap()[key]["hush"].take();
        let mut command = Command::new(server["command"].as_str().unwrap());
        command.args(server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap())).env_clear();
        let mut agent = Agent::serve(Running::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped())), runtime);
        let posted = agent.number("post", json!({ "text": "here" }));
        assert_eq!(agent.refusal("read", json!({ "board": "private" })), "no_such_board");
        let entry = ana.json(&["get", &posted, "--board", "ops"]);
        assert_eq!([&entry["device"], &entry["flags"]], [&json!(runtime), &json!(["agent"])]);
    }
    assert!(
        read(".claude.json").starts_with(r#"{"theme": "dark""#)
            && read(".claude.json").contains(r#""other": {"command": "x"}"#)
    );

    let install = |boards| ana.field(&["mcp", "install", "codex", "--only", boards], "/device/id");
    let (first, config) = (install("ops"), read(".codex/config.toml"));
    assert!(
        config.starts_with("# mine\r\nmodel = \"m\"\r\n")
            && config.contains("[mcp_servers.hush]")
            && !config.contains("hush+ws")
    );
    assert_eq!((install("ops"), read(".codex/config.toml")), (first.clone(), config));
    assert_ne!(install("private"), first);
    assert_eq!(
        ana.column(&["keys", "list"], "devices", "revoked").iter().filter(|revoked| *revoked == "true").count(),
        1
    );

    let project = |file, board| ana.field(&["mcp", "install", "cursor", "--only", board, "--config", file], "/home");
    assert_ne!(project("a.json", "ops"), project("b.json", "private"));

    std::fs::write(team.path("broken.json"), "{\"mcpServers\": [").unwrap();
    assert_eq!(
        ana.refusal(&["mcp", "install", "cursor", "--only", "ops", "--config", "broken.json"]),
        refused(1, "bad_config")
    );
    assert_eq!(std::fs::read_to_string(team.path("broken.json")).unwrap(), "{\"mcpServers\": [");
}

/// tests/others/story.py has two members' agents work together through the client.
fn tell_story_through(client: &str) {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let homes = [&ana, &ben].map(|person| person.field(&["mcp", "install", "cursor", "--config", "mcp.json"], "/home"));
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("others");
    let mut story = Command::new(hush_tests::installed("python"));
    story.arg(folder.join("story.py")).arg(client).arg(ana.command(&[]).get_program()).arg(&ana.home).args(homes);
    let told = story.env("HOME", team.path("user")).output().expect("tests/others/install has been run");
    assert!(told.status.success(), "{}", String::from_utf8_lossy(&told.stderr));

    assert_eq!(ben.column(&["task", "list", "--status", "done"], "tasks", "title"), ["Move staging"]);
    assert_eq!(ana.field(&["doc", "read", "PORTS.md"], "/text"), "staging: 9443\n");
    assert_eq!(ana.column(&["approval", "list", "--all"], "approvals", "status"), ["approved"]);
}

#[test]
#[ignore = "needs tests/others/install"]
fn the_python_sdk_drives_the_server() {
    tell_story_through("sdk");
}

#[test]
#[ignore = "needs tests/others/install"]
fn the_inspector_drives_the_server() {
    tell_story_through("inspector");
}
