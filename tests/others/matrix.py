"""Times Matrix on the benchmark's jobs, and prints the figures, in seconds, as JSON.

matrix.py PORT TEXTS, in an empty folder. It starts Synapse on loopback, with SQLite and no rate limits.
"""

import asyncio
import json
import pathlib
import statistics
import subprocess
import sys
import time
import urllib.request

import nio

port, texts = int(sys.argv[1]), json.loads(pathlib.Path(sys.argv[2]).read_text())
URL, BIN, PASSWORD = f"http://127.0.0.1:{port}", pathlib.Path(sys.executable).parent, "for-this-run-alone"
DELIVERIES, COMMANDS = 200, 7


def start_synapse():
    unlimited = {"per_second": 100000, "burst_count": 100000}
    config = {
        "server_name": "localhost",
        "listeners": [{"port": port, "type": "http", "bind_addresses": ["127.0.0.1"], "resources": [{"names": ["client"]}]}],
        "database": {"name": "sqlite3", "args": {"database": "synapse.db"}},
        "signing_key_path": "signing.key",
        "media_store_path": "media",
        "macaroon_secret_key": PASSWORD,
        "report_stats": False,
        "trusted_key_servers": [],
        "federation_domain_whitelist": [],
        "enable_registration": True,
        "enable_registration_without_verification": True,
        "default_room_version": "11",
        "rc_message": unlimited,
        "rc_registration": unlimited,
        "rc_login": {"address": unlimited, "account": unlimited},
    }
    pathlib.Path("synapse.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "synapse.app.homeserver", "-c", "synapse.yaml"]
    subprocess.run([*command, "--generate-keys"], check=True, capture_output=True)
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while server.poll() is None:
        try:
            urllib.request.urlopen(f"{URL}/health")
            return server
        except OSError:
            time.sleep(0.1)
    sys.exit("Synapse did not start")


async def member(name):
    pathlib.Path(name).mkdir()
    config = nio.AsyncClientConfig(encryption_enabled=True, store_sync_tokens=True)
    client = nio.AsyncClient(URL, name, store_path=name, config=config)
    await client.register(name, PASSWORD)
    await client.keys_upload()
    return client


async def measure():
    ana, ben = await member("ana"), await member("ben")
    encryption = {"type": "m.room.encryption", "state_key": "", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
    room = (await ana.room_create(invite=[ben.user_id], initial_state=[encryption])).room_id
    await ben.join(room)
    await ana.sync()
    await ben.sync()

    async def send(text):
        await ana.room_send(room, "m.room.message", {"msgtype": "m.text", "body": text}, ignore_unverified_devices=True)

    arrived = asyncio.Queue()
    ben.add_event_callback(lambda _, event: arrived.put_nowait((event, time.perf_counter())), nio.RoomMessageText)
    listening, deliveries = asyncio.create_task(ben.sync_forever(timeout=30000)), []
    for text in texts[:DELIVERIES]:
        await asyncio.sleep(0.02)
        start = time.perf_counter()
        await send(text)
        event, end = await asyncio.wait_for(arrived.get(), 30)
        assert event.decrypted and event.body == text
        deliveries.append(end - start)
    listening.cancel()

    for text in texts[DELIVERIES:]:
        await send(text)
    token = (await ben.sync()).next_batch
    start, read = time.perf_counter(), 0
    while token:
        page = await ben.room_messages(room, token, limit=1000)
        read += sum(isinstance(event, nio.RoomMessageText) and event.decrypted for event in page.chunk)
        token = page.end if page.chunk else None
    history = (time.perf_counter() - start) / read
    assert read == len(texts)

    def commander(*words):
        start = time.perf_counter()
        subprocess.run([BIN / "matrix-commander", *words], check=True, capture_output=True, stdin=subprocess.DEVNULL)
        return time.perf_counter() - start

    login = ["--homeserver", URL, "--user-login", ana.user_id, "--password", PASSWORD, "--device", "cli"]
    commander("--login", "password", *login, "--room-default", room)
    sends = [commander("--message", text) for text in texts[: COMMANDS + 1]][1:]
    await ana.close()
    await ben.close()
    deliveries.sort()
    p50, p99 = (deliveries[len(deliveries) * share // 100] for share in (50, 99))
    return {"command": statistics.median(sends), "p50": p50, "p99": p99, "history": history}


synapse = start_synapse()
try:
    print(json.dumps(asyncio.run(measure())))
finally:
    synapse.kill()
