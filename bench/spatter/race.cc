// Races one of Spatter's CPU configurations against hone's function for it, in one process: on
// Spatter's own buffers and OpenMP team, turn by turn, under one clock. It links with a build of
// libSpatter, and bench/spatter/cpu.py builds it.
//
// Arguments: FILE.json TUNED.so STREAMS.so STREAM. TUNED.so has `tuned`, and STREAMS.so the
// streaming kernel STREAM, which takes its turn on the same buffers; "none" has no turn.
// Each line printed is a round's seconds a call: Spatter's, hone's, and for STREAM a byte's.
#include "Spatter/Input.hh"

#include <dlfcn.h>
#include <functional>

namespace {

constexpr int LEAST_ROUNDS = 7;
constexpr double RACE_S = 0.25, SAMPLE_S = 2e-3, UNCACHED_S = 0.02;

using Tuned = void(double *dst, const double *src, size_t count, size_t wrap);
// Gives the bytes that it moved.
using Stream = size_t(double *dst, const double *src, size_t elements);

void *find(const char *library, const char *name)
{
    void *opened = dlopen(library, RTLD_NOW);
    void *symbol = opened ? dlsym(opened, name) : nullptr;
    if (!symbol) throw std::runtime_error(dlerror());
    return symbol;
}

double seconds_a_call(const std::function<void()> &call)
{
    double start_s = omp_get_wtime();
    int calls = 0;
    do {
        call();
        calls++;
    } while (omp_get_wtime() - start_s < SAMPLE_S);
    return (omp_get_wtime() - start_s) / calls;
}

} // namespace

int main(int count, char **words)
{
    if (count != 5) return 2;
    // With a dense buffer for each thread, as hone has, Spatter is at its fastest.
    std::string flags[] = {"spatter", "--dense-buffers", "-v0", "-f", words[1]};
    std::vector<char *> arguments;
    for (std::string &flag : flags) arguments.push_back(flag.data());
    Spatter::ClArgs input{};
    if (Spatter::parse_input((int)arguments.size(), arguments.data(), input) != 0) return 2;
    Spatter::ConfigurationBase &config = *input.configs.at(0);

    bool is_gs = config.kernel == "gs";
    bool is_gather = config.kernel.find("gather") != std::string::npos;
    auto &dense = input.dense_perthread.at(0);
    auto &dst = is_gs ? input.sparse_scatter : is_gather ? dense : input.sparse;
    auto &src = is_gs ? input.sparse_gather : is_gather ? input.sparse : dense;
    size_t elements = is_gs ? std::min(dst.size(), src.size()) : input.sparse.size();

    auto *tuned = (Tuned *)find(words[2], "tuned");
    std::vector<std::function<void()>> calls = {
        [&] { config.run(false, 0); },
        [&] { tuned(dst.data(), src.data(), config.count, config.wrap); },
    };
    size_t streamed_bytes = 1;
    if (std::string(words[4]) != "none") {
        auto *stream = (Stream *)find(words[3], words[4]);
        calls.emplace_back(
            [&, stream] { streamed_bytes = stream(dst.data(), src.data(), elements); });
    }
    double start_s = omp_get_wtime();
    for (int round = 0; round < LEAST_ROUNDS || omp_get_wtime() - start_s < RACE_S; round++) {
        for (size_t turn = 0; turn < calls.size(); turn++) {
            // Each starts from the caches as it leaves them itself, unless it is too long to gain.
            double call_s = seconds_a_call(calls[turn]);
            if (call_s < UNCACHED_S) call_s = seconds_a_call(calls[turn]);
            printf("%g ", call_s / (turn == 2 ? (double)streamed_bytes : 1));
        }
        printf("\n");
    }
}
