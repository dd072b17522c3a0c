/* Runs the threads of a launch. Blocks run one at a time, last first, since hardware promises no
 * order. A fiber runs a block's threads in turn until one must wait for others; it stays with that
 * thread and a new fiber takes the rest. So a kernel that never waits costs one call a thread. */
#include "tests/emulator/emulator.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 * 1024, MAX_WAVE = 64 };
enum waiting { RUNNABLE, FOR_WAVE, FOR_BLOCK, IDLE };
#define BALLOT MAX_WAVE
#define ABSENT_LANE_VALUE 0xdeadbeefdeadbeefULL

/* The compiler's setjmp saves no signal mask, which makes a switch some hundred times cheaper than
 * swapcontext's. */
typedef void *jump_buffer[5];

struct fiber {
    jump_buffer resume;
    bool started;
    enum waiting waiting;
    unsigned thread, source;
    unsigned long long offered, received;
};

static struct fiber fibers[MAX_BLOCK], *current;
static jump_buffer scheduler;
static const struct launch *running;
static unsigned next_thread, thread_count;
static volatile enum status fault;

/* An emulated GPU is not slowed by other processes: its clock stops while they run. */
unsigned long long clock_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (unsigned long long)now.tv_sec * 1000000000 + (unsigned long long)now.tv_nsec;
}

__attribute__((noinline, noreturn)) static void jump(jump_buffer to)
{
    __builtin_longjmp(to, 1);
}

__attribute__((noinline)) static void switch_context(jump_buffer from, jump_buffer to)
{
    if (!__builtin_setjmp(from)) jump(to);
}

static void become(unsigned thread)
{
    struct emulated_index size = running->block;
    current->thread = thread;
    running->machine->lane = thread & (running->wave - 1);
    running->machine->thread =
        thread < size.x ? (struct emulated_index){thread, 0, 0}
                        : (struct emulated_index){thread % size.x, thread / size.x % size.y,
                                                  thread / size.x / size.y};
}

static unsigned long long wait_for(enum waiting others, unsigned long long value, unsigned source)
{
    current->waiting = others;
    current->offered = value;
    current->source = source;
    switch_context(current->resume, scheduler);
    become(current->thread);
    return current->received;
}

static unsigned barrier(int vote)
{
    return (unsigned)wait_for(FOR_BLOCK, vote != 0, 0);
}

static unsigned long long shuffle(unsigned long long value, unsigned source)
{
    return wait_for(FOR_WAVE, value, source);
}

static unsigned long long ballot(int vote)
{
    return wait_for(FOR_WAVE, vote != 0, BALLOT);
}

/* $HONE_EMULATED_TRAP_RESULT makes a trap stand for another failure that spoils the context. */
static void trap(void)
{
    const char *result = getenv("HONE_EMULATED_TRAP_RESULT");
    fault = result ? (enum status)strtol(result, NULL, 10) : LAUNCH_FAILED;
    jump(scheduler);
}

/* Modules are compiled so that a misaligned access executes a trapping instruction. */
static void on_signal(int number)
{
    fault = number == SIGILL || number == SIGTRAP ? MISALIGNED_ADDRESS : ILLEGAL_ADDRESS;
    jump(scheduler);
}

static void fiber_main(void)
{
    for (;;) {
        while (next_thread < thread_count) {
            become(next_thread++);
            running->kernel->call(running->kernel->address, running->arguments);
        }
        current->waiting = IDLE;
        switch_context(current->resume, scheduler);
    }
}

__attribute__((noinline)) static void start(struct fiber *fiber)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_size = STACK_BYTES;
    context.uc_stack.ss_sp =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (context.uc_stack.ss_sp == MAP_FAILED) abort();
    makecontext(&context, fiber_main, 0);
    fiber->started = true;
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

static void resume(struct fiber *fiber)
{
    current = fiber;
    if (fiber->started)
        switch_context(scheduler, fiber->resume);
    else
        start(fiber);
}

/* Completes the shuffles and ballots of `count` fibers of one wave. */
static void release_wave(struct fiber *lanes, unsigned count)
{
    unsigned long long values[MAX_WAVE + 1];
    for (unsigned lane = 0; lane < MAX_WAVE; lane++) values[lane] = ABSENT_LANE_VALUE;
    values[BALLOT] = 0;
    for (unsigned i = 0; i < count; i++) {
        if (lanes[i].waiting != FOR_WAVE) continue;
        unsigned lane = lanes[i].thread % running->wave;
        values[lane] = lanes[i].offered;
        values[BALLOT] |= (lanes[i].offered & 1) << lane;
    }
    for (unsigned i = 0; i < count; i++) {
        if (lanes[i].waiting != FOR_WAVE) continue;
        lanes[i].received = values[lanes[i].source];
        lanes[i].waiting = RUNNABLE;
    }
}

/* Lets waves go on, or with none waiting, the barrier. False once every thread has ended. */
static bool release(unsigned fiber_count)
{
    unsigned counts[IDLE + 1] = {0};
    unsigned long long votes = 0;
    for (unsigned i = 0; i < fiber_count; i++) {
        counts[fibers[i].waiting]++;
        if (fibers[i].waiting == FOR_BLOCK) votes += fibers[i].offered;
    }
    for (unsigned first = 0, end = 0; counts[FOR_WAVE] && first < fiber_count; first = end) {
        unsigned wave = fibers[first].thread / running->wave;
        while (end < fiber_count && fibers[end].thread / running->wave == wave) end++;
        release_wave(fibers + first, end - first);
    }
    for (unsigned i = 0; !counts[FOR_WAVE] && i < fiber_count; i++) {
        if (fibers[i].waiting != FOR_BLOCK) continue;
        fibers[i].received = votes;
        fibers[i].waiting = RUNNABLE;
    }
    return counts[IDLE] < fiber_count;
}

static void run_block(void)
{
    unsigned fiber_count = 0;
    for (next_thread = 0; next_thread < thread_count && !fault;) resume(&fibers[fiber_count++]);
    while (!fault && release(fiber_count))
        for (unsigned i = 0; i < fiber_count && !fault; i++)
            if (fibers[i].waiting == RUNNABLE) resume(&fibers[i]);
}

enum status blocks_run(const struct launch *launch)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
    enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    struct sigaction saved[SIGNAL_COUNT];
    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i], &action, &saved[i]);

    running = launch;
    thread_count = launch->block.x * launch->block.y * launch->block.z;
    *launch->machine = (struct emulated_machine){.block_size = launch->block,
                                                 .grid_size = launch->grid,
                                                 .barrier = barrier,
                                                 .shuffle = shuffle,
                                                 .ballot = ballot,
                                                 .trap = trap,
                                                 .nanoseconds = clock_nanoseconds};
    for (unsigned z = launch->grid.z; z-- > 0;)
        for (unsigned y = launch->grid.y; y-- > 0;)
            for (unsigned x = launch->grid.x; x-- > 0 && !fault;) {
                launch->machine->block = (struct emulated_index){x, y, z};
                run_block();
            }

    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i], &saved[i], NULL);
    return fault;
}
