// Counts the toggles of the signals that a design hands over in each cycle. See toggles.py.
#include <cstdint>
#include <vector>

namespace {

constexpr int kWordBits = 64;

uint64_t cycles = 0;
std::vector<uint64_t> last, toggles;
std::vector<int64_t> high;  // the times of a signal's falls less those of its rises

}  // namespace

bool toggles_wanted() { return !last.empty() && ++cycles; }

void toggles_sample(uint32_t word, uint64_t bits) {
    for (uint64_t changed = bits ^ last[word]; changed; changed &= changed - 1) {
        int bit = __builtin_ctzll(changed), signal = word * kWordBits + bit;
        toggles[signal] += cycles > 1;
        high[signal] += bits >> bit & 1 ? -cycles : cycles;
    }
    last[word] = bits;
}

extern "C" {

void toggles_start(uint64_t words) {
    cycles = 0;
    last.assign(words, 0);
    toggles.assign(words * kWordBits, 0);
    high.assign(words * kWordBits, 0);
}

uint64_t toggles_read(uint64_t signals, int64_t* toggled, int64_t* cycles_high) {
    for (uint64_t signal = 0; signal < signals; signal++) {
        bool level = last[signal / kWordBits] >> signal % kWordBits & 1;
        toggled[signal] = toggles[signal];
        cycles_high[signal] = high[signal] + level * (cycles + 1);
    }
    return cycles;
}
}
