/* Which heading to steer, and how fast to get there. */
#ifndef COURSE_H
#define COURSE_H

struct Course {
    double error;     /* from the heading to the reference, which may still be on its way to the target */
    double rate;      /* of the reference */
    double remaining; /* from the heading to the target */
};

/* Call when it takes over from a person: with no set-point, it keeps this heading. */
void course_engage(double heading);

/* Call when a lost heading is back. */
void course_resume(double heading);

struct Course course_step(double heading, double dt);

#endif
