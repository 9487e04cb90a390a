// Drives a design's bus and streams from Python, a batch at a time. See compiled.py.
#include <cstdint>
#include <cstring>

namespace {

struct Simulation : Model {
    Simulation() {
        top->bus_request = top->i_valid = top->o_ready = top->lane = 0;
        reset();
    }
};

}  // namespace

extern "C" {

Simulation* simulation_open() { return new Simulation; }

void simulation_close(Simulation* simulation) { delete simulation; }

void simulation_wait(Simulation* simulation, uint64_t cycles) {
    Verilated::threadContextp(&simulation->context);
    simulation->tick(cycles);
}

// Returns how many accesses completed, each within `patience` clock cycles.
uint64_t simulation_access(Simulation* simulation, uint64_t count, const uint32_t* addresses,
                           const uint8_t* writes, uint32_t* words, uint64_t patience) {
    Verilated::threadContextp(&simulation->context);
    Vtop& top = *simulation->top;
    for (uint64_t index = 0; index < count; index++) {
        top.bus_request = 1;
        top.bus_write = writes[index];
        top.bus_address = addresses[index];
        top.bus_write_data = words[index];
        for (uint64_t waited = 0; !top.bus_done; waited++) {
            if (waited == patience) return index;
            simulation->tick();
        }
        if (!writes[index]) words[index] = top.bus_read_data;
        top.bus_request = 0;
        simulation->tick();
    }
    return count;
}

// Feeds `count` inputs to a lane and takes its outputs, as fast as it allows. Either may have no
// words. Returns false if nothing moves for `patience` clock cycles.
bool simulation_exchange(Simulation* simulation, uint32_t lane, uint64_t count,
                         const uint32_t* inputs, uint32_t input_words, uint32_t* outputs,
                         uint32_t output_words, uint64_t patience) {
    Verilated::threadContextp(&simulation->context);
    Vtop& top = *simulation->top;
    uint64_t sent = input_words ? 0 : count, received = output_words ? 0 : count;
    top.lane = lane;
    bool moved = true;
    for (uint64_t stuck = 0; sent < count || received < count; stuck++) {
        if (stuck == patience) return false;
        top.i_valid = sent < count;
        top.o_ready = received < count;
        if (top.i_valid) std::memcpy(&top.i_payload, inputs + sent * input_words, 4 * input_words);
        // Within the cycle the outputs may follow the inputs, which change only after a transfer.
        if (moved) simulation->settle();
        moved = false;
        if (top.i_valid && top.i_ready) sent++, stuck = 0, moved = true;
        if (top.o_valid && top.o_ready) {
            std::memcpy(outputs + received * output_words, &top.o_payload, 4 * output_words);
            received++, stuck = 0, moved = true;
        }
        simulation->tick();
    }
    top.i_valid = top.o_ready = 0;
    return true;
}
}
