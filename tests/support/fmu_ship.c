/* A first-order ship as an FMI 2 and FMI 3 co-simulation unit. See fmu.py for its variables. */
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DELTA, SPEED, SIDE_FORCE, MOMENT, PSI, R, U, V, K, T, FAULT, FAULT_AT, COUNT };
enum { NONE, CRASH, STALL, ERROR, NOT_A_NUMBER, EXIT };
enum { OK = 0, FAILED = 3 };

static void *create(void) {
    double *x = calloc(COUNT, sizeof *x);
    x[SPEED] = 10, x[K] = 0.25, x[T] = 10;
    puts("Ship model, licensed to nobody");
    fflush(stdout);
    return x;
}

static int step(double *x, double time, double h) {
    if (FIXED_STEP > 0 && fabs(h - FIXED_STEP) > 1e-9) return FAILED;
    if (time >= x[FAULT_AT]) switch ((int)x[FAULT]) {
        case CRASH: raise(SIGSEGV); break;
        case STALL: for (;;) pause();
        case ERROR: return FAILED;
        case NOT_A_NUMBER: x[R] = NAN; break;
        case EXIT: exit(7);
    }
    /* Its rudder is in degrees, and positive to port. */
    double steady = -x[K] * x[SPEED] / 10 * x[DELTA] * M_PI / 180 + x[MOMENT] * 1e-6;
    double change = (steady - x[R]) * (1 - exp(-h / x[T]));
    x[PSI] = remainder(x[PSI] + steady * h - change * x[T], 2 * M_PI);
    x[R] += change;
    x[V] = x[SIDE_FORCE] / 1000;
    return OK;
}

static int get(double *x, const unsigned *refs, size_t n, double *values) {
    x[U] = x[SPEED] * 1852 / 3600;
    while (n--) values[n] = x[refs[n]];
    return OK;
}

#define SETTER(name, type) \
    int name(double *x, const unsigned *refs, size_t n, const type *values) { \
        while (n--) x[refs[n]] = values[n]; \
        return OK; \
    }
SETTER(fmi2SetReal, double)
SETTER(fmi2SetInteger, int)
SETTER(fmi3SetFloat64, double)
SETTER(fmi3SetInt32, int)

void *fmi2Instantiate(void) { return create(); }
void *fmi3InstantiateCoSimulation(void) { return create(); }
void fmi2FreeInstance(void *x) { free(x); }
void fmi3FreeInstance(void *x) { free(x); }
int fmi2GetReal(void *x, const unsigned *r, size_t n, double *v) { return get(x, r, n, v); }
int fmi3GetFloat64(void *x, const unsigned *r, size_t n, double *v) { return get(x, r, n, v); }
int fmi2DoStep(void *x, double time, double h) { return step(x, time, h); }
int fmi3DoStep(void *x, double time, double h) { return step(x, time, h); }
