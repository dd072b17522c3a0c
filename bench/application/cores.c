#include "cores.h"

#include "base/clock.h"

#include <sched.h>

#include <cblas.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Longer than either pool spins, with the settings that cpu.py gives them. */
static const double settle_s = 4e-4;

static cpu_set_t places[CPU_SETSIZE];
static pthread_t keepers[CPU_SETSIZE];
static int keeper_count;
static atomic_bool is_claimed;

/* OMP_PROC_BIND would act before OpenBLAS starts its threads, and confine all to the first core. */
void cores_pin(void)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &places[count++]);
    /* OpenBLAS numbers the calling thread last. */
    openblas_set_num_threads(count);
    for (int thread = 0; thread + 1 < openblas_get_num_threads(); thread++)
        openblas_setaffinity(thread, sizeof allowed, &places[thread + 1]);
#pragma omp parallel num_threads(count)
    sched_setaffinity(0, sizeof allowed, &places[omp_get_thread_num()]);
}

/* A virtual core with nothing to run halts, and the host may wake it on the waker's own processor.
 * The two threads then run by turns, and each call waits out two whole spins. A thread of idle
 * priority prevents the halt, and gives way at once to any other. */
static void *keep_awake(void *place)
{
    sched_setaffinity(0, sizeof(cpu_set_t), place);
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    while (atomic_load_explicit(&is_claimed, memory_order_relaxed)) continue;
    return NULL;
}

void cores_claim(int openmp_threads, int openblas_threads)
{
    omp_set_num_threads(openmp_threads);
    openblas_set_num_threads(openblas_threads);
    is_claimed = true;
    for (int core = 0; openmp_threads > 1 && core < openmp_threads; core++)
        keeper_count +=
            pthread_create(&keepers[keeper_count], NULL, keep_awake, &places[core]) == 0;
}

void cores_release(void)
{
    is_claimed = false;
    while (keeper_count > 0) pthread_join(keepers[--keeper_count], NULL);
}

void cores_settle(void)
{
    double end_s = clock_now_s() + settle_s;
    while (clock_now_s() < end_s) continue;
}
