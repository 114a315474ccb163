"""The `tapper` command. Each command parses, calls the library and prints; heavy imports wait until then."""

import sys
from typing import Annotated

import typer

from tapper.cli import boards, doctor, export, inputs, laboratory, live, modelling, online, survey, thickness
from tapper.errors import TapperError

app = typer.Typer(
    help="Tells what is inside concrete from the way it rings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("concrete-tapper"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


app.command()(boards.demo)
app.command()(boards.record)
app.command()(inputs.split)
app.command()(modelling.train)
app.command()(modelling.evaluate)
app.command()(modelling.predict)
app.command()(export.export)
app.command()(boards.flash)
app.command()(boards.replay)
app.command()(boards.teach)
app.command()(live.live)
app.command()(boards.pull)
app.command()(survey.survey)
app.command()(survey.report)
app.command()(boards.settings)
app.command()(doctor.doctor)
app.command()(online.online)
app.command()(thickness.thickness)
app.command()(laboratory.study)
app.command()(laboratory.moisture)
app.command()(laboratory.sensors)
app.command()(boards.get_image)


def main() -> None:
    try:
        app()
    except (TapperError, OSError) as error:
        sys.exit(f"tapper: {error}")
