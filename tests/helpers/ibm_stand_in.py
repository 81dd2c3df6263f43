"""IBM's service, in place of the wire. Everything above urllib3's one request is the real client, its retries too.

The device has five qubits in a line and perfect gates. Each qubit misreads 0 and 1 at rates of its own.
It speaks one version of the API, and reads and writes jobs with IBM's published schemas.
"""

import base64
import io
import json
import socket
import time
from importlib import resources
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
import urllib3
from ibm_quantum_schemas.common import CompressedTensorModel
from ibm_quantum_schemas.executor import version_2_0 as schema
from qiskit.primitives.containers import BitArray, DataBin, PrimitiveResult, SamplerPubResult
from qiskit.quantum_info import Statevector
from qiskit_ibm_runtime import RuntimeEncoder
from qiskit_ibm_runtime.accounts import management

NAME, TOKEN = "ibm_line", "a-made-up-key-7d41c09b"
API_VERSION = "2026-04-15"
INSTANCES = [f"crn:v1:bluemix:public:quantum-computing:us-east:a/0:{number}::" for number in (1, 2)]
MISREAD = np.array([[0.02, 0.10], [0.15, 0.03], [0.04, 0.20], [0.09, 0.01], [0.01, 0.13]])


def _snapshot(kind, name):
    folder = resources.files("qiskit_ibm_runtime.fake_provider.backends.manila")
    return json.loads((folder / f"{kind}_manila.json").read_text()) | {"backend_name": name}


class StandIn:
    """`jobs` are all that it ever took. `on_post(take)` may stand between a submission and its being taken."""

    def __init__(self, monkeypatch, home):
        self.devices = [NAME]
        self.jobs, self.status, self.on_post = [], "Completed", lambda take: take()
        claims = {"iat": int(time.time()), "exp": int(time.time()) + 3600}
        parts = (json.dumps({"alg": "RS256"}), json.dumps(claims), "signed")
        self.bearer = ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)

        def no_network(*arguments, **options):
            pytest.fail("a test tried to use the network")

        def request(pool, connection, method, url, body=None, headers=None, retries=None, **options):
            status, answer = self.answer(method, urlsplit(url), body, headers)
            text = io.BytesIO((answer if isinstance(answer, str) else json.dumps(answer)).encode())
            kind = {"Content-Type": "application/json"}
            return urllib3.HTTPResponse(text, kind, status, preload_content=False, retries=retries)

        monkeypatch.setattr(socket, "getaddrinfo", no_network)
        monkeypatch.setattr(socket.socket, "connect", no_network)
        monkeypatch.setattr(urllib3.HTTPConnectionPool, "_make_request", request)
        monkeypatch.setattr(urllib3.Retry, "sleep", lambda *arguments: None)
        monkeypatch.setattr(management, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(home / "accounts.json"))
        variables = {"TOKEN": TOKEN, "INSTANCE": INSTANCES[0], "URL": "https://stand-in.invalid", "CHANNEL": ""}
        for name, value in variables.items():
            monkeypatch.setenv(f"QISKIT_IBM_{name}", value)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("USAGE_DATA_OPT_OUT", "True")

    def answer(self, method, url, body, headers):
        instance = headers.get("Service-CRN")
        # The cloud's own services, for tokens and instances, take neither header.
        if instance and headers.get("IBM-API-Version") != API_VERSION:
            return 400, {"errors": [{"message": "this version of the API is not served"}]}
        match method, url.path.removeprefix("/api/v1").strip("/").split("/"):
            case "POST", ["identity", "token"]:
                return 200, {"access_token": self.bearer}
            case "POST", ["v3", "resources", "search"]:
                known = {"name": "ours", "tags": [], "service_plan_unique_id": "plan", "doc": {"extensions": {"a": 1}}}
                return 200, {"items": [known | {"crn": each} for each in INSTANCES]}
            case "GET", ["plan"] | ["instances", "usage"]:
                return 200, {}
            case "GET", ["backends"]:
                return 200, {"devices": [{"name": name} for name in self.devices]}
            case "GET", ["backends", _, "status"]:
                return 200, {"state": True, "status": "active"}
            case "GET", ["backends", name, part] if name in self.devices:
                return 200, _snapshot({"configuration": "conf", "properties": "props"}[part], name)
            case "POST", ["jobs"]:
                return self.on_post(lambda: self._take(json.loads(body), instance))
            case "GET", ["jobs"]:
                tags = set(parse_qs(url.query)["tags"])
                found = [job for job in self.jobs if tags <= set(job["tags"]) and job["instance"] == instance]
                return 200, {"jobs": [self._listed(job) for job in found], "count": len(found)}
            case "GET", ["jobs", number, *results]:
                for job in self.jobs:
                    if (job["id"], job["instance"]) == (number, instance):
                        return 200, self._results(job) if results else self._listed(job)
        return 404, {"errors": [{"message": "not found"}]}

    def _take(self, job, instance):
        if job["program_id"] != "executor":
            return 404, {"errors": [{"message": "no such program"}]}
        program = schema.ParamsModel.model_validate(job["params"]).quantum_program
        items = zip(program.circuits.to_python(), program.items, strict=True)
        pubs = [(circuit, item.circuit_arguments.to_numpy(), program.shots) for circuit, item in items]
        if sum(len(rows) * shots for _, rows, shots in pubs) > 1e7:
            return 400, {"errors": [{"message": "too many executions"}]}
        self.jobs.append(job | {"id": f"job{len(self.jobs)}", "instance": instance, "pubs": pubs})
        return 200, {"id": self.jobs[-1]["id"], "backend": NAME}

    def _listed(self, job):
        state, program = job.get("state", {"status": self.status}), {"id": job["program_id"]}
        return {"id": job["id"], "backend": NAME, "tags": job["tags"], "program": program, "state": state}

    def _results(self, job):
        """The same for the same circuits. A job of the program `sampler` is one that an earlier client sent."""
        if "results" not in job:
            answer = _sampler_result if job["program_id"] == "sampler" else _executor_result
            job["results"] = answer(job, [_sampled(*pub) for pub in job["pubs"]])
        return job["results"]


def _sampler_result(job, parts):
    bins = [DataBin(c=BitArray.from_bool_array(bits, "little"), shape=(len(bits),)) for bits in parts]
    return json.dumps(PrimitiveResult(list(map(SamplerPubResult, bins))), cls=RuntimeEncoder)


def _executor_result(job, parts):
    sent = job["params"]["quantum_program"]
    return schema.QuantumProgramResultModel(
        data=[{"results": {"c": CompressedTensorModel.from_numpy(bits)}, "metadata": {}} for bits in parts],
        metadata={"chunk_timing": []},
        passthrough_data=sent["passthrough_data"],
        semantic_role=sent["semantic_role"],
    ).model_dump_json()


def _sampled(circuit, rows, shots):
    random = np.random.default_rng(len(circuit.data))
    measured = {step.clbits[0]: circuit.find_bit(step.qubits[0]).index for step in circuit.get_instructions("measure")}
    read, gates = np.array([measured[bit] for bit in circuit.clbits]), circuit.remove_final_measurements(inplace=False)
    states = [random.choice(32, shots, p=Statevector(gates.assign_parameters(row)).probabilities()) for row in rows]
    bits = np.array(states)[..., None] >> read & 1
    bits ^= random.random(bits.shape) < MISREAD[read, bits]
    return bits.astype(bool)
