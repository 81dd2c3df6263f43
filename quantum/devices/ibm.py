"""IBM Quantum's devices, through the account that qiskit-ibm-runtime has saved or finds in its own variables."""

import hashlib
from contextlib import suppress
from functools import cached_property
from typing import Any

from qiskit_ibm_runtime import QiskitRuntimeService
from qiskit_ibm_runtime.accounts import AccountManager, AccountNotFoundError
from qiskit_ibm_runtime.api.session import STATUS_FORCELIST
from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound
from qiskit_ibm_runtime.executor_sampler import Sampler
from urllib3.util import Retry

from qtrigger.core.errors import InputError, ToolError
from qtrigger.quantum.devices.base import CircuitBatch, Failure, Queued
from qtrigger.quantum.devices.counts import Counts
from qtrigger.quantum.devices.secrets import provider_errors, without_secrets
from qtrigger.quantum.devices.transpiling import TranspilingDevice


class IbmDevice(TranspilingDevice, Queued):
    paid = True

    def __init__(self, name: str) -> None:
        self.name = name
        self._secrets: list[str] = []
        with provider_errors(name, self._secrets), suppress(AccountNotFoundError):
            self._secrets.append(str(AccountManager.get().token))
        if not self._secrets:
            raise InputError(
                f"{name} needs an IBM Quantum account. Save one with QiskitRuntimeService.save_account, "
                "or set QISKIT_IBM_TOKEN and QISKIT_IBM_INSTANCE."
            )
        with provider_errors(name, self._secrets):
            self._service = QiskitRuntimeService()
            # This also chooses the instance, if the account names none.
            self._found = self._service.backends(name)
        # The service lists the jobs of one instance only.
        self.account = hashlib.sha256(self._service.active_instance().encode()).hexdigest()[:16]

    @cached_property
    def backend(self) -> Any:
        """Only sending needs it, so the jobs of a device that was retired can still be fetched."""
        with provider_errors(self.name, self._secrets):
            if self._found:
                # This reads the device's calibration now, while errors are being caught.
                _ = self._found[0].target
                return self._found[0]
            names = ", ".join(sorted(each.name for each in self._service.backends()))
        if not names:
            # The client turns any failure of this request into an empty list.
            raise ToolError(f"{self.name}: the service listed no devices. Check the instance and the connection.")
        raise InputError(f"{self.name}: your account has no such device; it may be retired. It has {names}.")

    def send(self, batch: CircuitBatch, tag: str) -> str:
        # After a gateway error the client would post the job again, and we might pay twice. This never repeats a POST.
        for adapter in self._service._get_api_client()._session.adapters.values():
            adapter.max_retries = Retry(
                total=5, connect=3, other=0, backoff_factor=0.5, status_forcelist=STATUS_FORCELIST
            )
        with provider_errors(self.name, self._secrets):
            sampler = Sampler(self.backend, options={"environment": {"job_tags": ["qtrigger", tag]}})
            return str(sampler.run(self.bound(batch), shots=batch.shots).job_id())

    def find(self, tag: str) -> str | None:
        with provider_errors(self.name, self._secrets):
            return next((job.job_id() for job in self._service.jobs(job_tags=[tag], descending=False)), None)

    def fetch(self, job_id: str) -> Counts | Failure | None:
        with provider_errors(self.name, self._secrets), suppress(RuntimeJobNotFound):
            job = self._service.job(job_id)
            if (status := job.status()) in ("ERROR", "CANCELLED"):
                return Failure(without_secrets(job.error_message() or "it was cancelled", self._secrets))
            if status != "DONE":
                return None
            parts = [part.data.c.to_bool_array("little") for part in job.result()]
            return Counts.of_shots([bits for part in parts for bits in part])
        raise InputError(
            f"{self.name}: the service does not know job {job_id}. If it was deleted, "
            "delete its file in the run's jobs/ too, and submit again."
        )
