/* Both ends of the frame-interval benchmark, on standard input and output.
 *
 *   frames write COUNT FRAME    writes the frame each millisecond, on clock_nanosleep
 *   frames read COUNT ANSWER    answers each frame, and prints to stderr when it came, in ns
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int write_frames(long count, const char *frame) {
    struct timespec due;
    char answer[4096];
    clock_gettime(CLOCK_MONOTONIC, &due);
    while (count--) {
        due.tv_nsec += 1000000;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        if (write(1, frame, strlen(frame)) < 0) return 1;
        if (read(0, answer, sizeof answer) < 0) continue; /* non-blocking: it only drains */
    }
    return 0;
}

static int read_frames(long count, const char *answer) {
    long long *arrivals = calloc(count, sizeof *arrivals);
    long seen = 0;
    char data[4097];
    struct pollfd input = {0, POLLIN, 0};
    while (seen < count && poll(&input, 1, 3000) > 0) { /* a late bench skips frames */
        struct timespec now;
        ssize_t size = read(0, data, sizeof data - 1);
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (size <= 0) break;
        data[size] = 0;
        for (char *at = data; seen < count && (at = strstr(at, "$PHILT")); at++)
            arrivals[seen++] = now.tv_sec * 1000000000LL + now.tv_nsec;
        if (write(1, answer, strlen(answer)) < 0) break;
    }
    for (long i = 0; i < seen; i++) fprintf(stderr, "%lld\n", arrivals[i]);
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    return (strcmp(argv[1], "write") ? read_frames : write_frames)(atol(argv[2]), argv[3]);
}
