"""Serves a scripted model on loopback and runs one client against it. `client.drive` starts it."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SET_INTERFACE_FLAGS, UP_AND_LOOPBACK = 0x8914, 0x49
JOB = json.load(sys.stdin)
HEARD, REQUESTS, LOCK = [], [], threading.Lock()


def next_blocks(request, first, latest):
    """The script's next reply.

    A request with no tools is a side job, such as a title, unless a script claims it.
    """
    with LOCK:
        word = next(word for word in JOB["scripts"] if word in json.dumps(first))
        if not word and not request.get("tools"):
            return [{"type": "text", "text": "ok"}]
        REQUESTS.append(request)
        HEARD.append("\n".join(texts(latest)))
        step = (
            JOB["scripts"][word].pop(0)
            if JOB["scripts"][word]
            else {"type": "text", "text": "done"}
        )
    return [
        {**block, "id": f"call_{os.urandom(8).hex()}"}
        for block in (step if isinstance(step, list) else [step])
    ]


def texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def since_last(items, is_models):
    return items[max((at + 1 for at, item in enumerate(items) if is_models(item)), default=0) :]


def anthropic(request):
    messages = request["messages"]
    blocks = next_blocks(
        request, messages[0], since_last(messages, lambda m: m["role"] == "assistant")
    )
    message = {
        "id": f"msg_{os.urandom(8).hex()}",
        "type": "message",
        "role": "assistant",
        "content": [],
    }
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {
        "type": "message_start",
        "message": {**message, "model": request["model"], "usage": usage},
    }
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = (
                {"type": "text", "text": ""},
                {"type": "text_delta", "text": block["text"]},
            )
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses(request):
    items = request["input"]
    latest = since_last(
        items,
        lambda item: item.get("role") == "assistant" or item.get("type", "").endswith("_call"),
    )
    yield {"type": "response.created", "response": {"id": "response"}}
    for block in next_blocks(request, items[0], latest):
        if block["type"] == "text":
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": block["text"]}],
            }
        else:
            item = {
                "type": "function_call",
                "name": block["name"],
                "arguments": json.dumps(block["input"]),
            }
        yield {
            "type": "response.output_item.done",
            "item": {**item, "id": block["id"], "call_id": block["id"]},
        }
    yield {"type": "response.completed", "response": {"id": "response"}}


def chat(request):
    messages = request["messages"]
    (block,) = next_blocks(
        request, messages[0], since_last(messages, lambda m: m["role"] == "assistant")
    )
    if block["type"] == "text":
        delta, reason = {"content": block["text"]}, "stop"
    else:
        call = {"name": block["name"], "arguments": json.dumps(block["input"])}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": block["id"], "type": "function", "function": call}]},
            "tool_calls",
        )
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
    yield {
        "id": "chat",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": request["model"],
        "choices": [choice],
    }
    yield "[DONE]"


def gemini(request):
    contents = request["contents"]
    (block,) = next_blocks(
        request, contents[0], since_last(contents, lambda item: item["role"] == "model")
    )
    is_text = block["type"] == "text"
    part = (
        {"text": block["text"]}
        if is_text
        else {"functionCall": {"name": block["name"], "args": block["input"]}}
    )
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


APIS = {
    "/v1/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next(
            (api for ending, api in APIS.items() if self.path.split("?")[0].endswith(ending)), None
        )
        if not api:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(json.loads(body)):
            name = (
                f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            )
            self.wfile.write(
                f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            )
        return None

    def log_message(self, *_):
        pass


assert os.getpid() == 1, "this must run in namespaces of its own"
with socket.socket() as control:
    fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_LOOPBACK))
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}"
with tempfile.TemporaryFile("w+") as output:
    status = subprocess.run(
        [word.replace("{model}", address) for word in JOB["argv"]],
        env={name: value.replace("{model}", address) for name, value in JOB["env"].items()},
        cwd=JOB["cwd"],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        timeout=JOB["timeout"],
    ).returncode
    output.seek(0)
    json.dump(
        {"status": status, "output": output.read(), "heard": HEARD, "requests": REQUESTS},
        sys.stdout,
    )
