// How the polls of a finished election erred, by state and pollster.
// Isakov and Kuriwaki, "Towards Principled Unskewing" (2020).
//
// A poll's defect has a location and a spread, each an intercept + a state's effect + a pollster's effect:
//   unbounded (WDC)   defect ~ Normal(location, exp(spread))
//   bounded (DDC*)    defect ~ Beta with mean inv_logit(location) and concentration exp(spread)
functions {
  // Independent Normal(0, sd) effects, minus their mean: one dimension fewer, so one factor of sd fewer.
  real contrasts_lpdf(vector contrasts, real sd) {
    return -0.5 * dot_self(contrasts / sd) - (rows(contrasts) - 1) * log(sd);
  }

  // The intercept, then the states' effects, then the pollsters'. Under a flat intercept the data do not
  // identify a family's mean, so it is drawn here from its prior and is not a parameter of the sampler.
  vector effects_rng(real level, vector by_state, vector by_pollster, vector sd) {
    real state_mean = normal_rng(0, sd[1] / sqrt(rows(by_state)));
    real pollster_mean = normal_rng(0, sd[2] / sqrt(rows(by_pollster)));
    return append_row(level - state_mean - pollster_mean,
                      append_row(by_state + state_mean, by_pollster + pollster_mean));
  }
}
data {
  int<lower=1> n_states;
  int<lower=1> n_pollsters;
  int<lower=1> n_cells;                                      // pairs of a state and a pollster that has polled it
  int<lower=1> n_polls;
  array[n_cells] int<lower=1, upper=n_states> state;
  array[n_cells] int<lower=1, upper=n_pollsters> pollster;
  array[n_polls] int<lower=1, upper=n_cells> cell;
  vector[n_polls] defect;                                    // between 0 and 1 if bounded
  vector<lower=0>[n_polls] weight;                           // each poll's weight in the likelihood
  int<lower=0, upper=1> bounded;
}
transformed data {
  // A cell's polls share one distribution, so three sums are sufficient statistics.
  vector[n_cells] total_weight = rep_vector(0, n_cells);
  vector[n_cells] first_sum = rep_vector(0, n_cells);
  vector[n_cells] second_sum = rep_vector(0, n_cells);
  for (i in 1:n_polls) {
    total_weight[cell[i]] += weight[i];
    first_sum[cell[i]] += weight[i] * (bounded ? log(defect[i]) : defect[i]);
    second_sum[cell[i]] += weight[i] * (bounded ? log1m(defect[i]) : square(defect[i]));
  }
}
parameters {
  real location_level;
  real spread_level;
  vector<lower=0>[2] location_sd;                            // of states, of pollsters
  vector<lower=0>[2] spread_sd;
  // The locations are well identified, so they are centred; the spreads are not.
  sum_to_zero_vector[n_states] state_location;
  sum_to_zero_vector[n_pollsters] pollster_location;
  sum_to_zero_vector[n_states] state_spread_z;
  sum_to_zero_vector[n_pollsters] pollster_spread_z;
}
model {
  vector[n_cells] mu = location_level + state_location[state] + pollster_location[pollster];
  vector[n_cells] nu = spread_level + spread_sd[1] * state_spread_z[state]
                     + spread_sd[2] * pollster_spread_z[pollster];
  append_row(location_sd, spread_sd) ~ gamma(5, 20);
  state_location ~ contrasts(location_sd[1]);
  pollster_location ~ contrasts(location_sd[2]);
  state_spread_z ~ std_normal();
  pollster_spread_z ~ std_normal();
  if (bounded) {
    vector[n_cells] concentration = exp(nu);
    vector[n_cells] a = inv_logit(mu) .* concentration;
    vector[n_cells] b = concentration - a;
    // The last term is lbeta(a, b), which is slower as a function.
    target += dot_product(a, first_sum) + dot_product(b, second_sum)
              - dot_product(total_weight, lgamma(a) + lgamma(b) - lgamma(concentration));
  } else {
    target += -dot_product(total_weight, nu)
              - 0.5 * dot_product(exp(-2 * nu), second_sum + mu .* (total_weight .* mu - 2 * first_sum));
  }
}
generated quantities {
  vector[1 + n_states + n_pollsters] location
      = effects_rng(location_level, state_location, pollster_location, location_sd);
  vector[1 + n_states + n_pollsters] spread
      = effects_rng(spread_level, spread_sd[1] * state_spread_z, spread_sd[2] * pollster_spread_z, spread_sd);
}
