"""A hash of all that the tools are given for a build. Finding it takes no synthesis."""

import re
from collections.abc import Iterable
from pathlib import Path

from benchmarks.fingerprint import code_of
from rlfabric.boards import (
    constants,
    flow,
    placing,
    read_back,
    synthesis,
    twins,
    yowasp,
)
from rlfabric.boards.anneal import place
from rlfabric.boards.board import Board
from rlfabric.boards.ic import opensta
from rlfabric.boards.ic.liberty import read_liberty
from rlfabric.boards.ic.mapping import mapping_sources
from rlfabric.boards.ic.netlist import CellNetlist
from rlfabric.boards.top import NAME, sources
from rlfabric.design import Design
from rlfabric.exports.files import exported_files
from rlfabric.exports.yosys import xilinx_script
from rlfabric.hdl.core.ip import Ports
from rlfabric.hdl.core.standalone import Standalone
from rlfabric.hdl.core.verilog import to_rtlil
from rlfabric.utils.cache import digest

# Whole lines of Verilog, RTLIL, constraints and scripts, and those that are blank.
_COMMENT = re.compile(r"^[ \t]*(?:(?:#|//).*)?\n", re.MULTILINE)


def of_bitstream(design: Design, board: Board, placer_seed: int) -> str:
    family = board.family
    code = [synthesis.mend_cuts, *family.passes]
    if flow.is_annealed(board, design.config):
        options = [*flow.placed_options(board, placer_seed), *place.sources()]
        code += read_back.prepare, twins.expose_cuts, constants.are_many, constants.localise
    else:
        # Only synthesis tells whether a design is large or nearly full, so these count for all.
        options = flow.route_options(
            board, design.config, placer_seed, nearly_full=True, large=True
        )
        options += map(str, (flow.NEARLY_FULL, flow.LARGE_FLIP_FLOPS))
        if family.large_options:
            code += placing.largest_memory, placing.has_stalled
    return _hash(
        [
            *sources(design.core(physical=True), board).values(),
            synthesis.yosys_script(NAME, board.chip),
            *(each.__name__ for each in family.passes),  # their order
            *code_of(*code),
            *options,
            *family.packer,
            *map(yowasp.version, ("yosys", family.placer, family.packer[0])),
        ]
    )


def of_export(design: Design) -> str:
    core = design.core(physical=True)
    top, files = exported_files(design, core, name=None, boot=True, chosen=Ports(), clock_mhz=100)
    return _hash([files["verilog"].text, xilinx_script(top), yowasp.version("yosys")])


def of_cells(design: Design, liberty: Path) -> str:
    return _hash(
        [
            *mapping_sources(design.core(physical=True), read_liberty(liberty)).values(),
            *code_of(CellNetlist),
            opensta.SCRIPT,
            yowasp.version("yosys"),
            opensta.version(),
        ]
    )


def of_gateware(design: Design) -> str:
    return _hash([to_rtlil(Standalone(design.core(physical=True), boot=True))])


def _hash(texts: Iterable[str]) -> str:
    return digest(_COMMENT.sub("", text) for text in texts)[:16]
