"""A model server on loopback. It asks for one shell command, then says that it is done."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMAND = "echo made > made.txt"
CALL = "call_conformance"


def anthropic(request, calls):
    name = next((tool["name"] for tool in request.get("tools", ()) if tool["name"].lower() == "bash"), None)
    calls = calls and name
    if calls:
        block = {"type": "tool_use", "id": CALL, "name": name, "input": {}}
        arguments = json.dumps({"command": COMMAND, "description": "Make a file"})
        delta = {"type": "input_json_delta", "partial_json": arguments}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{bool(calls)}", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": request.get("model"), "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if calls else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def openai(request, calls):
    if calls:
        arguments = json.dumps({"cmd": COMMAND})
        item = {"type": "function_call", "call_id": CALL, "name": "exec_command", "arguments": arguments}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response", "usage": usage}},
    ]


def gemini(request, calls):
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
    content = {"role": "model", "parts": [call if calls and request.get("tools") else {"text": "Done."}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        self.server.heard.append(body)
        path = self.path.partition("?")[0]
        dialects = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": gemini}
        dialect = next((each for ending, each in dialects.items() if path.endswith(ending)), None)
        if dialect is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(json.loads(body), calls=COMMAND not in body):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def serve():
    """The running server. `heard` holds the body of every request."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.heard = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
