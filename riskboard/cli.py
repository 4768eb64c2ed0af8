"""The `riskboard` command: finds the modules of `riskboard.commands` and reports bad input."""

import importlib
import pkgutil
from typing import Any

import click

from riskboard import commands
from scoring.errors import InputError


class BadInput(click.ClickException):
    exit_code = 2


def _with_whole_summary(command: click.Command) -> click.Command:
    """In a list of commands click cuts a long first line short, but wraps a `short_help`."""
    command.short_help = command.get_short_help_str(limit=200)
    for part in getattr(command, "commands", {}).values():
        _with_whole_summary(part)
    return command


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return _with_whole_summary(importlib.import_module(f"{commands.__name__}.{cmd_name}").command)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise BadInput(f"{error.filename}: {error.strerror}.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="riskboard")
def main() -> None:
    """Run clinical prediction challenges, or score prediction files on your own machine."""
