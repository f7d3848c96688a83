"""An ApplicationMaster in Python, for the apps with `kind: external` in a live run.

It runs an app's stages in order with one task per container, and checkpoints a
container that is marked for preemption. messages/protocol.proto defines the messages.
"""

import asyncio
import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import nats
from nats.aio.msg import Msg

JsonObject = dict[str, Any]

# The position of the ResourceManager's epoch in a container id.
EPOCH_SHIFT = 28
EPOCH_MASK = 0xFFF
# The attempt number is in the high bits of seqs and task attempt ids, so that they
# increase across application attempts.
ATTEMPT_SHIFT = 40

APPS_REQUEST_TIMEOUT_SECONDS = 60
POLL_INTERVAL_SECONDS = 0.1


class OutgoingMessage(NamedTuple):
    """A protocol message and its destination address, such as "rm" or "nm.3"."""

    destination: str
    message_type: str
    fields: JsonObject


class RunningTask(NamedTuple):
    """A launched task and the allocation of its container."""

    allocation: JsonObject
    task: JsonObject


class ApplicationAttempt:
    """One attempt of an application. Any message may be lost or duplicated."""

    def __init__(
        self,
        app: JsonObject,
        am_container: JsonObject,
        send_message: Callable[[OutgoingMessage], None],
    ) -> None:
        """Create the attempt of app that runs in the allocation am_container."""
        self.app = app
        self.am_container = am_container
        self.send_message = send_message
        self.attempt_number: int = am_container["attempt"]
        self.id_counter = itertools.count((self.attempt_number << ATTEMPT_SHIFT) + 1)
        self.epoch = (int(am_container["container"]) >> EPOCH_SHIFT) & EPOCH_MASK
        self.is_registered = False

        self.stage_index = -1
        self.pending_tasks: list[JsonObject] = []
        self.running_tasks: dict[str, RunningTask] = {}  # By container id.
        self.containers_to_release: list[str] = []

        self.unacknowledged_requests: dict[int, OutgoingMessage] = {}  # By seq.
        self.outstanding_allocate: JsonObject | None = None
        self.final_status: JsonObject | None = None

        self.preemption_seq = 0
        self.marked_containers: list[str] = []
        self.checkpointing_containers: set[str] = set()

    def send_node_request(
        self, allocation: JsonObject, message_type: str, fields: JsonObject
    ) -> None:
        """Send a request to allocation's NodeManager, and retry it until its ack."""
        seq = next(self.id_counter)
        destination = f"nm.{allocation['node']}"
        request = OutgoingMessage(destination, message_type, {"seq": seq, **fields})
        self.unacknowledged_requests[seq] = request
        self.send_message(request)

    def send_heartbeat(self) -> None:
        """Retry unacknowledged requests, and send the ResourceManager one request."""
        for request in self.unacknowledged_requests.values():
            self.send_message(request)
        self.advance_stage()
        header = {"attempt": self.attempt_number, "epoch": self.epoch}
        if self.final_status:
            fields = {"attempt": self.attempt_number, **self.final_status}
            self.send_message(OutgoingMessage("rm", "finish", fields))
        elif not self.is_registered:
            allocations = [entry.allocation for entry in self.running_tasks.values()]
            fields = {**header, "held": allocations}
            self.send_message(OutgoingMessage("rm", "register_master", fields))
        else:
            # The same request is repeated until its response arrives.
            if self.outstanding_allocate is None:
                self.outstanding_allocate = {**header, **self.build_allocate_request()}
            self.send_message(
                OutgoingMessage("rm", "allocate", self.outstanding_allocate)
            )

    def advance_stage(self) -> None:
        """If the current stage is complete, start the next one or finish the app."""
        while not (self.pending_tasks or self.running_tasks or self.final_status):
            self.stage_index += 1
            if self.stage_index == len(self.app["stages"]):
                self.final_status = {"cause": "DONE"}
                return
            groups = self.app["stages"][self.stage_index]["groups"]
            durations_ms = [
                group["longest_ms"] for group in groups for _ in range(group["tasks"])
            ]
            self.pending_tasks = [
                {"stage": self.stage_index, "index": index, "work_ms": duration_ms}
                for index, duration_ms in enumerate(durations_ms)
            ]

    @property
    def request_priority(self) -> int:
        """The current stage's priority. Priority 0 is the ApplicationMaster's own."""
        return self.stage_index + 1

    def build_allocate_request(self) -> JsonObject:
        """Return a request for one container per pending task, with the releases."""
        resource_request = {
            "priority": self.request_priority,
            "count": len(self.pending_tasks),
            "size": self.app["stages"][self.stage_index]["size"],
        }
        releases = self.containers_to_release
        self.containers_to_release = []
        return {
            "seq": next(self.id_counter),
            "asks": [resource_request],
            "releases": releases,
            "preempt_seen": self.preemption_seq,
        }

    def handle_message(self, message_type: str, message: JsonObject) -> None:
        """Apply message, unless it is stale or belongs to another attempt."""
        if message.get("attempt", self.attempt_number) != self.attempt_number:
            return
        if message_type == "ack":
            self.unacknowledged_requests.pop(int(message["seq"]), None)
        elif message_type == "registered" and message["epoch"] == self.epoch:
            self.is_registered = True
        elif message_type == "resync" and message["epoch"] > self.epoch:
            self.epoch = message["epoch"]
            self.is_registered = False
            self.outstanding_allocate = None
        elif message_type == "allocate_reply" and self.outstanding_allocate:
            if int(message["seq"]) == self.outstanding_allocate["seq"]:
                self.outstanding_allocate = None
                self.handle_allocate_response(message)
        elif message_type == "preempt" and int(message["seq"]) > self.preemption_seq:
            self.preemption_seq = int(message["seq"])
            self.marked_containers = message["containers"]
        elif message_type in ("shutdown", "crash"):
            cause = "DONE" if message_type == "shutdown" else "FAILED"
            fields = {"container": self.am_container["container"], "cause": cause}
            self.send_node_request(self.am_container, "stop", fields)
        # A preemption message can arrive before the allocation that it refers to.
        self.checkpoint_marked_containers()

    def handle_allocate_response(self, response: JsonObject) -> None:
        """Requeue the tasks that did not succeed, and use the allocated containers."""
        if response["refusal"]:
            self.final_status = {"cause": "FAILED", "diagnosis": response["refusal"]}
        for status in response["ended"]:
            entry = self.running_tasks.pop(status["container"], None)
            if entry and status["cause"] != "DONE":
                self.pending_tasks.append(entry.task)
        for allocation in response["grants"]:
            if self.pending_tasks and allocation["priority"] == self.request_priority:
                self.launch_task(allocation, self.pending_tasks.pop())
            else:
                self.containers_to_release.append(allocation["container"])

    def launch_task(self, allocation: JsonObject, task: JsonObject) -> None:
        """Run task in the container of allocation, from its last checkpoint."""
        self.running_tasks[allocation["container"]] = RunningTask(allocation, task)
        task_attempt = {
            **task,
            "run": next(self.id_counter),
            "memory_mb": allocation["size"]["memory_mb"],
            "checkpointing": self.app["checkpointing"],
            "restore": True,
        }
        fields = {"grant": allocation, "task": task_attempt}
        self.send_node_request(allocation, "launch", fields)

    def checkpoint_marked_containers(self) -> None:
        """Make each running container that is marked checkpoint and exit, once."""
        for container_id in self.marked_containers:
            entry = self.running_tasks.get(container_id)
            if entry and container_id not in self.checkpointing_containers:
                self.checkpointing_containers.add(container_id)
                fields = {"container": container_id, "leave": True}
                self.send_node_request(entry.allocation, "checkpoint", fields)


class ApplicationMaster:
    """The endpoint at one application's address, which all its attempts share."""

    def __init__(self, app: JsonObject, send_queue: list[JsonObject]) -> None:
        """Create the endpoint of app, which appends its envelopes to send_queue."""
        self.app = app
        self.send_queue = send_queue
        self.attempt: ApplicationAttempt | None = None
        self.latest_attempt_number = 0

    def send_message(self, message: OutgoingMessage) -> None:
        """Wrap message in an envelope and queue it."""
        envelope = {
            "from": self.app["address"],
            "to": message.destination,
            message.message_type: message.fields,
        }
        self.send_queue.append(envelope)

    def handle_envelope(self, envelope: JsonObject) -> None:
        """Start or stop an attempt, or pass the message to the current attempt."""
        (message_type,) = envelope.keys() - {"from", "to", "due"}
        message = envelope[message_type]
        if message_type in ("start_master", "report", "crash"):
            fields = {"seq": message["seq"]}
            self.send_message(OutgoingMessage(envelope["from"], "ack", fields))
        latest_number = self.latest_attempt_number
        is_start = message_type == "start_master"
        if is_start and message["grant"]["attempt"] > latest_number:
            am_container = message["grant"]
            self.attempt = ApplicationAttempt(self.app, am_container, self.send_message)
            self.latest_attempt_number = self.attempt.attempt_number
        elif message_type == "stop_master" and message["attempt"] == latest_number:
            self.attempt = None
        elif self.attempt:
            self.attempt.handle_message(message_type, message)


async def serve_applications(connection_info: JsonObject) -> None:
    """Run the ApplicationMaster of every external app until the connection closes.

    connection_info is the content of the run's nats.json.
    """
    connection = await nats.connect(connection_info["url"], allow_reconnect=False)
    subject = connection_info["subject"]
    response = await connection.request(
        f"{subject}.apps", timeout=APPS_REQUEST_TIMEOUT_SECONDS
    )
    run_info = json.loads(response.data)
    heartbeat_interval_seconds = run_info["heartbeat_ms"] / 1000 / run_info["speed"]
    send_queue: list[JsonObject] = []
    ams_by_address = {
        app["address"]: ApplicationMaster(app, send_queue) for app in run_info["apps"]
    }

    async def flush_send_queue() -> None:
        while send_queue and connection.is_connected:
            payload = json.dumps(send_queue.pop(0)).encode()
            await connection.publish(f"{subject}.send.json", payload)

    parts_by_subject: dict[str, list[bytes]] = {}

    async def handle_payload(payload: bytes) -> None:
        envelope = json.loads(payload)
        ams_by_address[envelope["to"]].handle_envelope(envelope)
        await flush_send_queue()

    async def handle_nats_message(message: Msg) -> None:
        await handle_payload(message.data)

    async def handle_part(message: Msg) -> None:
        """Reassemble a message that exceeds the server's payload limit."""
        part_subject, number, count = message.subject.rsplit(".", 2)
        parts = parts_by_subject.setdefault(part_subject, [])
        if number == "1":
            parts.clear()
        parts.append(message.data)
        if int(number) == len(parts) == int(count):
            await handle_payload(b"".join(parts))

    await connection.subscribe(f"{subject}.am.*.json", cb=handle_nats_message)
    await connection.subscribe(f"{subject}.am.*.json.part.>", cb=handle_part)
    while connection.is_connected:
        for application_master in ams_by_address.values():
            if application_master.attempt:
                application_master.attempt.send_heartbeat()
        await flush_send_queue()
        await asyncio.sleep(heartbeat_interval_seconds)


def main() -> None:
    """Wait for nats.json in the run directory given as argument, and join that run."""
    if len(sys.argv) != 2:
        sys.exit("usage: am.py RUN_DIRECTORY")
    path = Path(sys.argv[1], "nats.json")
    while not path.exists():
        time.sleep(POLL_INTERVAL_SECONDS)
    asyncio.run(serve_applications(json.loads(path.read_text())))


if __name__ == "__main__":
    main()
