// A Verilated design with its clock and reset. Each harness is compiled after this file.
#include <algorithm>
#include <cstdint>

#include "Vtop.h"
#include "verilated.h"

struct Model {
    VerilatedContext context;
    Vtop* top;

    Model() {
        context.threads(1);
        // RAMs start with seeded junk, so that whatever is not set up shows.
        context.randReset(2);
        context.randSeed(1);
        top = new Vtop(&context);
    }

    ~Model() {
        Verilated::threadContextp(&context);
        top->final();
        delete top;
    }

    void reset() {
        top->rst = 1;
        stop_clock();
        settle();
        tick();
        top->rst = 0;
    }

#ifdef MOST_CYCLES  // the design has a clock of its own: see clock.py
    void stop_clock() { top->cycles_due = 0; }

    // Brings the outputs up to date with the inputs.
    void settle() { top->eval_step(); }

    void tick(uint64_t cycles = 1) {
        for (uint64_t part; cycles; cycles -= part) {
            top->cycles_due += part = std::min<uint64_t>(cycles, MOST_CYCLES);
            top->eval_step();
        }
    }
#else
    void stop_clock() { top->clk = 0; }

    void settle() {
        top->clk = 0;
        top->eval_step();
    }

    void tick(uint64_t cycles = 1) {
        while (cycles--) {
            if (top->clk) settle();
            top->clk = 1;
            top->eval_step();
        }
    }
#endif
};
