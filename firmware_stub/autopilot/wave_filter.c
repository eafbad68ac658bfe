/* An observer of the heading, the yaw rate and a steady push. The ship's answer to its rudder comes
 * from the model, so a turn is seen with no lag. The compass corrects the model through a low-pass
 * filter, as quickly as the gear can afford. */
#include "wave_filter.h"

#include "angle.h"

#define RATE_SHARE 0.2f /* of the gear's rate: the RMS that the waves may ask for */
/* The observer's bandwidth, over the loop's. */
#define MIN_BANDWIDTH 0.5f
#define FIRST_BANDWIDTH 0.8f
#define MAX_BANDWIDTH 3.0f
#define ADAPT_S 30.0f
#define WAVE_S 4.0f /* what changes more slowly than this is no wave */
#define SWING_SMOOTHING_S 0.5f
#define SWING_MEMORY_S 40.0f
#define SWINGS_ON 4.0f /* a turn has three at most */
#define SWINGS_OFF 1.0f

static float clamp(float value, float low, float high) {
  return value > high ? high : value < low ? low : value;
}

/* On while the law, with no filter, would swing the rudder to and fro at over `allowed_rate`. */
static void detect_swings(LawWaveFilter *f, float kp, float kd, float yaw_rate, float allowed_rate,
                          float dt) {
  float rate = (f->smoothing + (kp * dt + kd) * yaw_rate) / (SWING_SMOOTHING_S + dt);
  f->smoothing = rate * SWING_SMOOTHING_S - kd * yaw_rate;
  f->swings *= 1.0f - dt / SWING_MEMORY_S;
  if (fabsf(rate) > allowed_rate && !(rate > 0.0f ? f->swung_to_port : f->swung_to_starboard)) {
    f->swung_to_port = rate > 0.0f;
    f->swung_to_starboard = rate < 0.0f;
    f->swings += 1.0f;
  }
  f->on = f->swings > (f->on ? SWINGS_OFF : SWINGS_ON);
}

static void predict(LawWaveFilter *f, const LawShip *model, float order, float dt) {
  float max_travel = model->rudder_rate * dt;
  f->rudder += clamp(order - f->rudder, -max_travel, max_travel);
  float lag_rate = dt > 0.0f ? (f->rudder - f->lagged) / (model->T2 + dt) : 0.0f;
  f->lagged += lag_rate * dt;
  float helm = f->lagged + model->T3 * lag_rate;
  float turning = (model->K * helm - f->estimate.yaw_rate) / model->T1 + f->push;
  float change = turning * dt / (1.0f + dt / 2.0f / model->T1);
  f->estimate.heading += (f->estimate.yaw_rate + change / 2.0f) * dt;
  f->estimate.yaw_rate += change;
}

/* Gives the rate of order that the waves still ask for. The poles are those of
 * (s + p)(s + w)(s^2 + w*s + w^2), where a well-damped hull keeps its own as p. */
static float correct(LawWaveFilter *f, float damping, float kp, float kd, float heading, float dt) {
  float w = f->bandwidth, p = w > damping ? w : damping, cutoff = 2.0f * w + p - damping;
  float to_heading = 2.0f * w * (w + p) - cutoff * damping;
  float to_rate = w * w * (w + 2.0f * p) - to_heading * damping;
  float miss = short_way(heading - f->estimate.heading);
  f->error = (f->error + miss * dt) / (1.0f + cutoff * dt);
  f->estimate.heading = short_way(f->estimate.heading + to_heading * f->error * dt);
  f->estimate.yaw_rate += to_rate * f->error * dt;
  f->push += p * w * w * w * f->error * dt;
  f->slow_error += (f->error - f->slow_error) * dt / (WAVE_S + dt);
  return (kp * to_heading + kd * to_rate) * (f->error - f->slow_error);
}

LawMotion law_filter_waves(LawWaveFilter *f, const LawShip *model, float kp, float kd,
                           LawMotion measured, float order, float dt) {
  if (!model) return measured;
  float loop = sqrtf(fabsf(kp * model->K / model->T1));
  f->started = f->bandwidth > 0.0f && (f->started || dt > 0.0f);
  if (!f->started) { /* until time moves */
    f->estimate.heading = measured.heading;
    f->bandwidth = FIRST_BANDWIDTH * loop;
    return measured;
  }
  predict(f, model, order, dt);
  if (f->bandwidth * dt > 0.2f) f->bandwidth = 0.2f / dt; /* a long step must stay stable */
  float allowed_rate = RATE_SHARE * model->rudder_rate;
  float load = correct(f, 1.0f / model->T1, kp, kd, measured.heading, dt) / allowed_rate;
  float growth = (1.0f - clamp(load * load, 0.0f, 9.0f)) * dt / ADAPT_S;
  f->bandwidth = clamp(f->bandwidth * (1.0f + growth), MIN_BANDWIDTH * loop, MAX_BANDWIDTH * loop);

  detect_swings(f, kp, kd, measured.yaw_rate, allowed_rate, dt);
  return f->on ? f->estimate : measured;
}
