"""The FPGA families, and how their tools are called."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from amaranth.build import Platform
from amaranth.vendor import GowinPlatform, LatticeECP5Platform, LatticeICE40Platform

from rlfabric.boards.luts import ECP5_LUT, GOWIN_LUT, ICE40_LUT, LutCell
from rlfabric.boards.pll import Ecp5Pll, GowinPll, Ice40Pll, Jitter, Pll
from rlfabric.boards.tighten import Pass, ecp5, gowin, ice40

_SHAPES_18K = {1: 16384, 2: 8192, 4: 4096, 9: 2048, 18: 1024, 36: 512}


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str
    platform: type[Platform]
    placer: str
    constraints: str  # the pin file's suffix
    constraints_option: tuple[str, ...]  # for nextpnr; `{}` is that file
    layout_option: str | None  # makes nextpnr write what `packer` reads, if not the netlist
    derives_clock: bool = True  # whether nextpnr works out the clock from the PLL
    is_annealed: bool = False  # whether our own placer is tried first, where there is no lattice
    placer_choice: tuple[str, ...] = ()  # for nextpnr
    crowded_options: tuple[str, ...] = ()  # for nextpnr, after it has found no legal placement
    large_options: tuple[str, ...] = ()  # for nextpnr, from `flow.LARGE_FLIP_FLOPS` up
    sought_mhz: tuple[float, ...] = ()  # a small design that just misses one gets more seeds
    packer: tuple[str, ...]  # `{layout}` is its input and `{bitstream}` its output
    bitstream_suffix: str
    pll_settings: Callable[[float], Iterable[Pll]]
    jitter: Jitter
    lut: LutCell
    plain_luts: bool = False  # as `hdl.fabric` means it
    passes: tuple[Pass, ...] = ()  # over the synthesised netlist
    bram_bits: int
    # The depth of a block RAM, by its width.
    bram_shapes: Mapping[int, int] = field(default_factory=lambda: _SHAPES_18K)
    multiplier_bits: int = 18
    cells: Mapping[str, str]  # nextpnr's name for each resource
    # Other cells that take up a resource, and how much of it.
    equivalents: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    flip_flop_prefix: str  # of Yosys's cell types
    synthesised: Mapping[str, tuple[str, float]]  # as `equivalents`, by the prefixes of Yosys's
    pin_attributes: Mapping[str, str]  # of a 3.3 V pin


ICE40 = Family(
    name="ice40",
    platform=LatticeICE40Platform,
    placer="nextpnr-ice40",
    constraints="pcf",
    constraints_option=("--pcf", "{}"),
    layout_option="--asc",
    # A tile's flip-flops share an enable and a reset. The default placer can leave no tile for one.
    crowded_options=("--placer", "static"),
    packer=("icepack", "{layout}", "{bitstream}"),
    bitstream_suffix=".bin",
    pll_settings=Ice40Pll.settings,
    jitter=Jitter(fraction=0.05, ps=450),
    lut=ICE40_LUT,
    plain_luts=True,
    passes=ice40.PASSES,
    bram_bits=4096,
    bram_shapes={2: 2048, 4: 1024, 8: 512, 16: 256},
    multiplier_bits=16,
    cells={
        "lut": "ICESTORM_LC",
        "bram": "ICESTORM_RAM",
        "dsp": "ICESTORM_DSP",
        "spram": "ICESTORM_SPRAM",
    },
    flip_flop_prefix="SB_DFF",
    synthesised={"SB_LUT4": ("lut", 1), "SB_RAM40_4K": ("bram", 1), "SB_MAC16": ("dsp", 1)},
    pin_attributes={"IO_STANDARD": "SB_LVCMOS"},
)

ECP5 = Family(
    name="ecp5",
    platform=LatticeECP5Platform,
    placer="nextpnr-ecp5",
    constraints="lpf",
    constraints_option=("--lpf", "{}"),
    layout_option="--textcfg",
    is_annealed=True,
    # The default placer crowds thousands of flip-flops, and then scatters them to make room.
    placer_choice=("--placer", "static"),
    large_options=("--router", "router2"),
    sought_mhz=(150, 175),
    packer=("ecppack", "--compress", "{layout}", "{bitstream}"),
    bitstream_suffix=".bit",
    pll_settings=Ecp5Pll.settings,
    jitter=Jitter(fraction=0.025, ps=100),
    lut=ECP5_LUT,
    passes=ecp5.PASSES,
    bram_bits=18432,
    cells={"lut": "TRELLIS_COMB", "bram": "DP16KD", "dsp": "MULT18X18D"},
    flip_flop_prefix="TRELLIS_FF",
    synthesised={
        "LUT4": ("lut", 1),
        "CCU2C": ("lut", 2),
        "TRELLIS_DPR16X4": ("lut", 6),  # four hold the bits, and two more write them
        "DP16KD": ("bram", 1),
        "MULT18X18D": ("dsp", 1),
    },
    pin_attributes={"IO_TYPE": "LVCMOS33"},
)

GOWIN = Family(
    name="gowin",
    platform=GowinPlatform,
    placer="nextpnr-himbaechel-gowin",
    constraints="cst",
    constraints_option=("--vopt", "cst={}"),
    layout_option=None,
    derives_clock=False,
    packer=("gowin_pack", "-d", "GW1N-9C", "-o", "{bitstream}", "{layout}"),
    bitstream_suffix=".fs",
    pll_settings=GowinPll.settings,
    jitter=Jitter(fraction=0.03, ps=300),
    lut=GOWIN_LUT,
    passes=gowin.PASSES,
    bram_bits=18432,
    cells={"lut": "LUT4", "bram": "BSRAM", "dsp": "MULT18X18"},
    equivalents={"ALU": ("lut", 1), "MULT9X9": ("dsp", 0.5), "MULT36X36": ("dsp", 4)},
    flip_flop_prefix="DFF",
    synthesised={
        **dict.fromkeys(("LUT", "ALU"), ("lut", 1)),
        "RAM16SDP": ("lut", 4),
        **dict.fromkeys(("SP", "SDP", "DP", "pROM"), ("bram", 1)),
        "MULT9X9": ("dsp", 0.5),
        "MULT18X18": ("dsp", 1),
        "MULT36X36": ("dsp", 4),
    },
    pin_attributes={"IO_TYPE": "LVCMOS33"},
)
