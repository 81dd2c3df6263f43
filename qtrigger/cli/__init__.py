"""The command line. A command parses, calls one library function and prints."""

import gc
import logging
import os
import resource
import signal
import sys
import textwrap
from typing import Any

import click

from qtrigger.cli import (
    build,
    calibrate,
    compile,
    data,
    encode,
    export,
    init,
    menu,
    qpu,
    score,
    study,
    study_circuit,
    study_latent,
    synth,
    verify,
)
from qtrigger.core.caches import cache_variables
from qtrigger.core.errors import InputError, InternalError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        status = 2
        try:
            return super().invoke(context)
        except InputError as error:
            message = str(error)
        except InternalError as error:
            message, status = f"{error} This is a fault in qtrigger; please report it, with the recipe or the model.", 1
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        except KeyboardInterrupt:
            click.echo("interrupted; earlier output is as it was.", err=True)
            context.exit(130)
        click.echo("error: " + textwrap.indent(message, " " * 7).lstrip(), err=True)
        context.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="qtrigger")
def command() -> None:
    """From collider events to bit-exact, calibrated Level-1 trigger firmware."""


for module in (build, init, compile, score, verify, calibrate, menu, synth, export, study, qpu, data):
    command.add_command(module.command)
data.command.add_command(encode.command)
study.command.add_command(study_latent.command)
study.command.add_command(study_circuit.command)


def _start_quickly() -> None:
    """For a process that is ours alone."""
    gc.set_threshold(50_000)
    if sys.argv[1:] and not {"-h", "--help", "--version", "init"}.intersection(sys.argv[1:]):
        from numba.core import entrypoints

        # numba would import every installed extension, awkward among them, and our loops use none. The variable
        # is not public, so pyproject.toml holds numba to the versions tested.
        entrypoints._already_initialized = True


def _set_environment() -> None:
    """For a process that is ours alone."""
    os.environ.update(cache_variables(), KERAS_BACKEND="tensorflow")
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")
    if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
        # Python 3.11 would keep a .pyc file that the limit cut short, and then fail to import it in every later run.
        sys.dont_write_bytecode = True


def main() -> None:
    log = logging.getLogger("qtrigger")
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    log.propagate = False
    # A batch system's polite kill cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _set_environment()
    _start_quickly()
    try:
        command(prog_name="qtrigger")
    finally:
        # The exit need not search the libraries' objects for garbage.
        gc.freeze()
