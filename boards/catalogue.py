"""The boards and FPGA families that can be built for, as plain facts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from amaranth.build import Platform
from amaranth_boards.icebreaker import ICEBreakerPlatform
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from rlfabric.boards.luts import ECP5_LUT, ICE40_LUT, LutCell
from rlfabric.boards.pll import Ecp5Pll, Ice40Pll, Pll
from rlfabric.ground.errors import InputError, quote, suggest
from rlfabric.hdl import single_port

SPRAM_WIDTH, SPRAM_DEPTH = 16, 16384


@dataclass(frozen=True)
class Family:
    name: str
    synthesis: str  # the Yosys command
    placer: str
    constraints: str  # the file's suffix, and nextpnr's option for it
    layout_option: str  # makes nextpnr write what `packer` reads
    large_options: tuple[str, ...]  # for nextpnr, with a lattice of `flow.LARGE_FLIP_FLOPS`
    packer: tuple[str, ...]
    bitstream_suffix: str
    pll_settings: Callable[[float], Iterable[Pll]]
    lut: LutCell
    bram_bits: int
    cells: Mapping[str, str]  # nextpnr's name for each resource
    flip_flop_prefix: str  # of Yosys's cell types


ICE40 = Family(
    name="ice40",
    synthesis=(
        # SPRAM has no first contents, and Amaranth gives every memory some.
        f"delete t:$meminit_v2 r:MEMID=\\{single_port.NAME} %i; "
        f'setattr -set ram_style "huge" a:{single_port.DEEP}; '
        # W is the routed delay of a wire, in ps. With Yosys's own, ABC builds paths too deep.
        "scratchpad -set synth_ice40.abc9.W 4000; synth_ice40 -dsp -spram -device u"
    ),
    placer="nextpnr-ice40",
    constraints="pcf",
    layout_option="--asc",
    large_options=(),
    packer=("icepack",),
    bitstream_suffix=".bin",
    pll_settings=Ice40Pll.settings,
    lut=ICE40_LUT,
    bram_bits=4096,
    cells={
        "lut": "ICESTORM_LC",
        "bram": "ICESTORM_RAM",
        "dsp": "ICESTORM_DSP",
        "spram": "ICESTORM_SPRAM",
    },
    flip_flop_prefix="SB_DFF",
)

ECP5 = Family(
    name="ecp5",
    synthesis="synth_ecp5",
    placer="nextpnr-ecp5",
    constraints="lpf",
    layout_option="--textcfg",
    # The default placer crowds thousands of flip-flops, and then scatters them to make room.
    large_options=("--placer", "static", "--router", "router2"),
    packer=("ecppack", "--compress"),
    bitstream_suffix=".bit",
    pll_settings=Ecp5Pll.settings,
    lut=ECP5_LUT,
    bram_bits=18432,
    cells={"lut": "TRELLIS_COMB", "bram": "DP16KD", "dsp": "MULT18X18D"},
    flip_flop_prefix="TRELLIS_FF",
)


@dataclass(frozen=True)
class Board:
    name: str
    platform: type[Platform]  # gives the pins: its default clock, `uart` 0 and `led` 0
    family: Family
    placer_options: tuple[str, ...]
    clock_mhz: float  # the default
    bram: int
    dsp: int
    spram: int  # large RAMs with a single port
    other_memory_bits: int  # the most RAM that its logic could hold

    @property
    def device(self) -> str:
        return str(self.platform.device)

    @cached_property
    def _pll_settings(self) -> list[Pll]:
        return list(self.family.pll_settings(self.platform().default_clk_frequency / 1e6))

    @property
    def slowest_mhz(self) -> float:
        return min(pll.mhz for pll in self._pll_settings)

    def pll(self, mhz: float | None = None) -> Pll:
        """The fastest setting that is not above `mhz`. Small input dividers jitter least."""
        mhz = self.clock_mhz if mhz is None else mhz
        settings = self._pll_settings
        slowest, fastest = self.slowest_mhz, max(pll.mhz for pll in settings)
        if not slowest <= mhz <= fastest:
            raise InputError(
                f"the PLL of {self.name} cannot make {mhz:g} MHz; "
                f"choose a --clock from {slowest:g} to {fastest:g}"
            )
        return max((pll for pll in settings if pll.mhz <= mhz + 1e-9), key=lambda pll: pll.mhz)


BOARDS = {
    board.name: board
    for board in (
        Board(
            name="icebreaker",
            platform=ICEBreakerPlatform,
            family=ICE40,
            placer_options=("--up5k", "--package", "sg48"),
            clock_mhz=36,
            bram=30,
            dsp=8,
            spram=4,
            other_memory_bits=5280,
        ),
        Board(
            name="ulx3s-85f",
            platform=ULX3S_85F_Platform,
            family=ECP5,
            placer_options=("--85k", "--package", "CABGA381", "--speed", "6"),
            clock_mhz=100,
            bram=208,
            dsp=156,
            spram=0,
            other_memory_bits=83640 * 8,
        ),
    )
}


def find_board(name: str) -> Board:
    if name.lower() not in BOARDS:
        raise InputError(f"no board is named {quote(name)}; {suggest(name, BOARDS)}")
    return BOARDS[name.lower()]
