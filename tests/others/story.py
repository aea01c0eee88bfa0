"""Two members' agents ask, answer, share a task and a document, and get an approval.

story.py sdk|inspector HUSH ANA_HOME ANA_AGENT_HOME BEN_AGENT_HOME
"""

import asyncio
import contextlib
import json
import os
import pathlib
import re
import subprocess
import sys

import mcp

client, hush, ana_home, *agent_homes = sys.argv[1:]
INSTALLED = pathlib.Path(__file__).parent / "installed"


@contextlib.asynccontextmanager
async def sdk(home):
    async with mcp.Client(mcp.StdioServerParameters(command=hush, args=["--home", home, "mcp"])) as session:
        assert "batch" in [tool.name for tool in (await session.list_tools()).tools]

        async def call(tool, **arguments):
            result = await session.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.content[0].text

        yield call


@contextlib.asynccontextmanager
async def inspector(home):
    """It starts a server for each call."""

    def run(*words):
        command = [INSTALLED / "node_modules/.bin/mcp-inspector", "--cli", hush, "mcp", "-e", f"HUSH_HOME={home}"]
        path = f"{INSTALLED / 'bin'}:{os.environ['PATH']}"
        ran = subprocess.run([*command, *words], env={**os.environ, "PATH": path}, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return json.loads(ran.stdout)

    async def call(tool, **arguments):
        pairs = [f"{name}={json.dumps(value)}" for name, value in arguments.items()]
        result = run("--method", "tools/call", "--tool-name", tool, *(["--tool-arg", *pairs] if pairs else []))
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    # With --strict it also checks that the schemas are portable.
    assert "batch" in [tool["name"] for tool in run("--method", "tools/list", "--strict")["tools"]]
    yield call


def number(reply):
    return int(re.search(r"#(\d+)", reply)[1])


def expect(reply, text):
    assert text in reply, f"no {text!r} in {reply}"


async def story():
    connect = {"sdk": sdk, "inspector": inspector}[client]
    async with connect(agent_homes[0]) as ana, connect(agent_homes[1]) as ben:
        question = number(await ana("post", type="question", text="Which port is staging on?", to="ben/agents"))
        expect(await ben("wait", **{"for": "me"}), "Which port")
        expect(await ben("post", text="It is on 8443", reply_to=question), f"resolves #{question}")
        expect(await ana("wait"), "It is on 8443")

        await ben("doc", action="write", name="PORTS.md", content="staging: 8443\n", base_version=0)
        task = number(await ben("task", action="create", title="Move staging", body="- [ ] use 9443"))
        expect(await ana("task", action="claim", seq=task), "is on it")

        reply = await ana("request_approval", action="Move staging", command="./move 9443", wait_seconds=0)
        expect(reply, "is pending")
        approval = number(reply)
        subprocess.run([hush, "--home", ana_home, "approval", "approve", str(approval), "--yes"], check=True)
        expect(await ana("approval", id=approval, action="wait"), f"Approval #{approval} is approved")

        await ana("doc", action="edit", name="PORTS.md", old_str="staging: 8443", new_str="staging: 9443")
        await ana("task", action="update", seq=task, status="done")
        expect(await ben("doc", action="read", name="PORTS.md"), "staging: 9443")


asyncio.run(story())
