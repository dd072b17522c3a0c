/* Lets OpenMP's and OpenBLAS's threads take turns on the same cores without slowing each other. */
#ifndef HONE_BENCH_APPLICATION_CORES_H
#define HONE_BENCH_APPLICATION_CORES_H

/* Pins each pool's threads, one to a core. Call it once, before the others. */
void cores_pin(void);

/* Gives OpenMP and OpenBLAS that many threads, and until the release keeps their cores awake. */
void cores_claim(int openmp_threads, int openblas_threads);
void cores_release(void);

/* Waits until the threads of both pools have stopped spinning. */
void cores_settle(void);

#endif
