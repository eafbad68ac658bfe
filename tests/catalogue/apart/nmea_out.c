#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"
#include "maths.h"
#include "nmea.h"
#include "pilot.h"

static void send(const char *format, ...)
{
    char body[160], sentence[176];
    va_list values;
    va_start(values, format);
    vsnprintf(body, sizeof body, format, values);
    va_end(values);

    /* The echo belongs to the bench and not to the firmware, so it is always well formed. */
    bool own = body[0] != 'P';
    snprintf(sentence, sizeof sentence, own && bug == CHECKSUM_NOT_PADDED ? "$%s*%X" : "$%s*%02X", body, nmea_checksum(body));
    printf("%s\r\n", sentence);
}

static void send_ror(void)
{
    char angle[32];
    long hundredths = isfinite(out.order) ? lround(100 * out.order) : 0;

    if (bug == MINUS_LOST_BELOW_ONE)
        snprintf(angle, sizeof angle, "%ld.%02ld", hundredths / 100, labs(hundredths % 100));
    else
        snprintf(angle, sizeof angle, bug == ORDER_WITH_EXPONENT ? "%g" : habits.order_step > 0 ? "%.1f" : "%.2f", out.order);

    /* A buffer sized for "-9.99" loses its terminator to "-10.00", and the next variable is sent with it. */
    send("AGROR,%s%s,A,,V,B", angle, bug == ORDER_FIELD_TOO_SHORT && hundredths <= -1000 ? "T" : "");
}

/* With no angle it is only a report, and leaves the order to ROR. */
static void send_htd(bool with_order)
{
    char order[32] = ",";
    bool engaged = out.engaged || (bug == DROP_OUT_UNREPORTED && out.dropped_out);

    if (with_order)
        snprintf(order, sizeof order, "%.2f,%c", fabs(out.order), out.order < 0 ? 'L' : 'R');
    send("AGHTD,V,%s,%c,N,,,,,%.1f,,,T,A,A,A,", order, !engaged ? 'M' : in.mode == OWN_HEADING ? 'S' : 'H', out.target);
}

static void send_order(void)
{
    static double sent = NAN;
    if (bug == ORDER_ONLY_ON_CHANGE && out.order == sent)
        return;
    sent = out.order;

    if (habits.orders_by_htd)
        send_htd(true);
    else
        send_ror();
}

/* An alarm is sent when it begins and ends, and whenever `repeat` is true. */
static void send_alarm(int id, const char *text, bool active, bool repeat)
{
    static bool was_active[3];
    if (active != was_active[id] || repeat)
        send("AGALR,,%03d,%c,V,%s", id, active ? 'A' : 'V', text);
    was_active[id] = active;
}

void nmea_greet(void)
{
    if (habits.banner)
        send("PHILB,apart 1.0");
}

void nmea_answer(const char *sequence)
{
    static uint32_t second_ms, health_ms, beats;
    bool second = clock_due(&second_ms, 1000), health = habits.reports_health && clock_due(&health_ms, 10000);
    bool standby_alarm = out.dropped_out && bug != DROP_OUT_UNREPORTED;

    if (out.order_due)
        send_order();
    if (second && habits.reports_mode)
        send_htd(false);
    if (health)
        send("AGHBT,10,A,%u", (unsigned)(beats++ % 10));
    send_alarm(1, "Heading lost", out.heading_alarm, health || (second && out.heading_alarm));
    send_alarm(2, "Autopilot in standby", standby_alarm, second && standby_alarm);
    send("PHILA,%s", sequence);
}
